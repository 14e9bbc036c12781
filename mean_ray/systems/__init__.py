"""The kinds of model: what each must offer, and the registry that names them."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, get_args

from mean_ray.config.schema import Config, Device, Precision
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.errors import MeanRayError
from mean_ray.manifest import Files
from mean_ray.storage import Location

if TYPE_CHECKING:
    from mean_ray.answers import Prediction
    from mean_ray.entities.documents import Annotator, Document
    from mean_ray.systems.attribution import Attribution


class Entry(NamedTuple):
    """Each is `module:class`, so that loading a model imports no other kind and no recipe."""

    system: str
    recipe: str
    # The recipes that start from a model of this kind, if it can be distilled or adapted.
    distillation: str = ""
    adaptation: str = ""


# By the value of the setting `system`.
REGISTRY = {
    "networks": Entry(
        "mean_ray.systems.networks.system:Networks",
        "mean_ray.training.networks.recipe:NetworksRecipe",
        "mean_ray.training.distillation.recipe:DistillationRecipe",
    ),
    "stance": Entry(
        "mean_ray.systems.stance.system:Stance",
        "mean_ray.training.stance.recipe:StanceRecipe",
        "mean_ray.training.stance.distillation:StanceDistillation",
        "mean_ray.training.stance.adaptation:AdaptationRecipe",
    ),
    "features": Entry(
        "mean_ray.systems.regression.system:Regression",
        "mean_ray.training.regression:RegressionRecipe",
    ),
}

CHARACTERS_A_TOKEN = 5
_ANNOTATING_SECONDS = 4e-6


class Profile(NamedTuple):
    """What a system's settings tell of it, trained or not.

    Times are one core's for a token, and need only be right to a factor of two or three.
    """

    title: str
    # The settings that name the pretrained vectors or transformers that it reads text with.
    backbones: tuple[str, ...] = ()
    # What else training reads, by its name in `resources/sources.py` or as a user's own file.
    resources: tuple[str, ...] = ()
    links_names: bool = False
    has_aspects: bool = False
    # Its tone is learnt and no word list's; with a score, its answers have `hyperpartisan` too.
    learns_tone: bool = False
    # A frozen encoder reads each text once, however long the training.
    encoding_seconds: float = 0
    forward_seconds: float = 0
    # How many training usually takes; 0 for a system that is fitted in one go.
    epochs: int = 0

    @property
    def transformers(self) -> list[str]:
        return [setting for setting in self.backbones if setting != "vectors"]

    def predicting_seconds(self, characters: float) -> float:
        each = _ANNOTATING_SECONDS + self.encoding_seconds + self.forward_seconds
        return each * characters / CHARACTERS_A_TOKEN

    def fitting_seconds(self, characters: float) -> float:
        """Without the encoding. A backward pass costs two forward ones."""
        each = _ANNOTATING_SECONDS + max(3 * self.epochs, 1) * self.forward_seconds
        return each * characters / CHARACTERS_A_TOKEN


class Description(NamedTuple):
    """For the model card, in Markdown."""

    facts: list[str]
    # What else the validation articles were used for.
    validation: str


class System(Protocol):
    """A trained model of one kind. It is immutable, and can be pickled for a worker."""

    @property
    def config(self) -> Config: ...

    @property
    def labels(self) -> list[str]: ...

    @staticmethod
    def profile(config: Config) -> Profile: ...

    def describe(self, provenance: Mapping[str, Any]) -> Description: ...

    def loaded(self, precision: Precision) -> Self:
        """A copy for one thread, with all that it needs from outside the bundle in memory."""

    def annotator(self, cache: Location | None, knowledge: Sequence[str]) -> "Annotator":
        """`knowledge` are the user's files of names, and `cache` keeps a linker's answers."""

    def predict(self, documents: Sequence["Document"]) -> list["Prediction"]: ...

    def attribute(self, document: "Document") -> "Attribution": ...

    def to_files(self) -> tuple[dict[str, Any], Files]:
        """Its own keys of the manifest, and its files. No pickle and no training text."""

    @classmethod
    def from_files(
        cls, config: Config, labels: list[str], manifest: Mapping[str, Any], files: Files
    ) -> Self: ...


class Placeable(System, Protocol):
    """A system whose profile has `transformers`, and so gains from a GPU."""

    def loaded(self, precision: Precision, on_cpu: bool = True) -> Self:
        """For a GPU it moves there at its first answer, so a machine with none can prepare it."""


def uses_gpu(profile: Profile, device: Device) -> bool:
    """Whether it predicts on a GPU. Without a transformer it never does, and asks no torch."""
    if device not in get_args(Device):
        raise MeanRayError(f"device must be auto, cpu or cuda, not {device!r}")
    if device == "cpu" or not profile.transformers:
        return False
    from mean_ray.models.devices import usable_gpus

    return device == "cuda" or bool(usable_gpus())


def require_device(device: Device) -> None:
    """Refuses `cuda` on a machine without it."""
    if device == "cuda":
        from mean_ray.models.devices import choose_device

        choose_device(device)


def entry_for(config: Config) -> Entry:
    if config.system not in REGISTRY:
        raise MeanRayError(f"system must be {' or '.join(REGISTRY)}, not {config.system!r}")
    return REGISTRY[config.system]


def system_for(config: Config) -> type[System]:
    return resolve_name(entry_for(config).system)


def profile_of(config: Config) -> Profile:
    return system_for(config).profile(config)


def as_code(text: str) -> str:
    """A user's label or file name stays text in Markdown."""
    return "`{}`".format(" ".join(text.replace("`", "'").split()))


def pinned(config: Config) -> Config:
    return configure(settings_of(config), pins_of(config))


def pins_of(config: Config) -> Settings:
    """The revision of each transformer that it uses, and the whole path of one in a folder."""
    from mean_ray.resources.hub import is_folder, locate_encoder  # Tasks run without it.

    settings, pins = settings_of(config), {}
    for name in profile_of(config).transformers:
        revision = f"{name.partition('.')[0]}.revision"
        folder, pins[revision] = locate_encoder(settings[name], settings[revision])
        pins[name] = str(folder) if is_folder(settings[name]) else settings[name]
    return pins
