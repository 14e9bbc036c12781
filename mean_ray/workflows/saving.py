"""The last step of making a model: into MLflow, and into its folder."""

from dataclasses import dataclass

from mean_ray.bundle import Bundle
from mean_ray.evaluation.card import CARD, model_card
from mean_ray.progress import stage
from mean_ray.sealed import require_free
from mean_ray.storage import Location
from mean_ray.tracking.registry import log_bundle, register, require_model_name
from mean_ray.tracking.runs import Run


@dataclass(frozen=True)
class Trained:
    bundle: Bundle
    work: Location
    run_id: str
    registered_as: str | None


def require_savable(out: Location, register_as: str | None) -> None:
    """Refuses now what `save` would refuse after all the work."""
    require_free(out)
    if register_as is not None:
        require_model_name(register_as)


def save(
    bundle: Bundle, out: Location, work: Location, run: Run, register_as: str | None, promote: bool
) -> Trained:
    with stage("Saving"):
        model_uri = log_bundle(run, bundle)
        address = register(run, model_uri, register_as, promote) if register_as else None
        bundle.save(out)  # Last, as the same command can resume until `out` exists.
        (out / CARD).write_bytes(model_card(out.name, bundle).encode())
    return Trained(bundle, work, run.id, address)
