from pathlib import Path

from mean_ray.config.presets import PRESETS


def test_the_manual_names_every_preset():
    manual = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    assert [name for name in PRESETS if f"`{name.removesuffix('-contextual')}`" not in manual] == []
