"""Bringing a worker's error back to the user as one line."""

import re

from mean_ray.errors import MeanRayError

_RAISED = re.compile(r"^[\w.]*(?:Error|Exception): .*", re.MULTILINE)


def plain(error: BaseException, what: str) -> MeanRayError:
    """Ray's messages hold tracebacks, in which the first error raised is the cause."""
    raised = _RAISED.search(str(error))
    cause = raised[0] if raised else str(error).strip().partition("\n")[0]
    return MeanRayError(f"{what} failed: {cause.removeprefix('mean_ray.errors.MeanRayError: ')}")
