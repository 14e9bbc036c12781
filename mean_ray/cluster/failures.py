"""Bringing a worker's error back to the user as one line."""

from mean_ray.errors import MeanRayError


def users_error(error: BaseException) -> MeanRayError | None:
    """The MeanRayError beneath Ray's wrappers, if there is one."""
    inner = [getattr(error, "cause", None), error.__cause__]
    inner += getattr(error, "worker_failures", {}).values()
    for cause in inner:
        if isinstance(cause, BaseException) and (found := users_error(cause)):
            return found
    return MeanRayError(*error.args) if isinstance(error, MeanRayError) else None


def plain(error: BaseException, what: str) -> MeanRayError:
    """Ray's messages are tracebacks, which name the cause last."""
    cause = str(error).strip().rpartition("\n")[2]
    return users_error(error) or MeanRayError(f"{what} failed: {cause}")
