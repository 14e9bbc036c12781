"""Named data and models, downloaded once."""

from mean_ray import __version__

# Zenodo refuses the one that requests sends by default.
USER_AGENT = f"mean-ray/{__version__}"
