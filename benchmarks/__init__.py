"""Speed and quality measurements: `python -m benchmarks NAME`."""
