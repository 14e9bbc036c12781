"""The entry point: one clear line for anything that the user can fix."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence

from mean_ray.cli import verbs
from mean_ray.cli.parser import build_parser
from mean_ray.errors import MeanRayError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # The libraries' notices are not for our users.
    # Being told to stop, or losing the terminal, unwinds like Ctrl-C and so puts Ray away.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    try:
        getattr(verbs, arguments.verb)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (MeanRayError, OSError) as error:
        print("error:", *str(error).split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    return 0
