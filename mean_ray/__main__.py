"""`python -m mean_ray` is the `mean-ray` command."""

from mean_ray.cli.main import main

raise SystemExit(main())
