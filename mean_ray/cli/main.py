"""The entry point: one clear line for anything that the user can fix."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn, TextIO

from mean_ray.cli.inputs import opened_inputs
from mean_ray.cli.parser import build_parser
from mean_ray.errors import MeanRayError

_ENDINGS = (signal.SIGTERM, signal.SIGHUP)
_RESUMABLE = ("prepare", "pretrain", "train", "distil", "tune", "score", "reproduce")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if "OMP_WAIT_POLICY" not in os.environ:
        # By default torch's threads spin for milliseconds after every small operation, and starve
        # each other when another program holds a core. It reads this as it is imported.
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # The libraries' notices are not for our users.
    for ending in _ENDINGS:
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, _stop)
    try:
        from mean_ray.cli import verbs  # Not sooner, so that --help is instant.

        with opened_inputs(arguments):
            getattr(verbs, arguments.verb)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        _discard(sys.stdout)
        return 141
    except (MeanRayError, OSError) as error:
        print("error:", *str(error).split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        hint = " The same command resumes." if arguments.verb in _RESUMABLE else ""
        print(f"Stopped.{hint}", file=sys.stderr)
        return 130
    return 0


def _stop(received: int, _: object) -> NoReturn:
    """Unwinds like Ctrl-C, which puts Ray away, even if it is repeated or the terminal is gone."""
    for ending in _ENDINGS:
        signal.signal(ending, signal.SIG_IGN)
    if received == signal.SIGHUP:
        _discard(sys.stdout)
        _discard(sys.stderr)
    raise KeyboardInterrupt


def _discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
