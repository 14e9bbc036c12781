"""The systems that are one logistic regression over an article's features, as presets."""

from mean_ray.config.settings import Settings

FEATURE_SYSTEMS: dict[str, Settings] = {}
