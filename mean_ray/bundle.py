"""A trained model on disk: safetensors, JSON and Parquet, with no pickle and no training text."""

from dataclasses import dataclass, field
from typing import Any, Self

from mean_ray.config.settings import configure, settings_of, without_folders
from mean_ray.corpus.seen import Seen
from mean_ray.manifest import Format
from mean_ray.storage import Location, from_parquet, to_parquet
from mean_ray.systems import System, system_for
from mean_ray.text.cleaning import TEXT_RULES

BUNDLE = Format("model", "bundle.json", version=2)


@dataclass(frozen=True)
class Bundle:
    system: System
    # The data, library versions and validation figures.
    provenance: dict[str, Any] = field(default_factory=dict)
    seen: Seen = field(default_factory=Seen)
    # The version of the text rules that it was trained under. It reads with today's.
    text_rules: int = TEXT_RULES
    # Known once the bundle is on disk.
    digest: str = ""

    def save(self, folder: Location) -> None:
        own, files = self.system.to_files()
        manifest = {
            "labels": self.system.labels,
            "provenance": self.provenance,
            "settings": without_folders(settings_of(self.system.config)),
            "text_rules": self.text_rules,
        }
        files["seen.parquet"] = to_parquet(self.seen.to_table())
        BUNDLE.write(folder, manifest | own, files)

    @classmethod
    def load(cls, folder: Location) -> Self:
        manifest, files = BUNDLE.read(folder)
        config = configure(manifest["settings"])
        return cls(
            system_for(config).from_files(config, manifest["labels"], manifest, files),
            manifest["provenance"],
            Seen.from_table(from_parquet(files["seen.parquet"])),
            manifest.get("text_rules", 1),
            manifest["digest"],
        )
