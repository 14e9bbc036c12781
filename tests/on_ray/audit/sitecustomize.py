"""Loaded by every Python process of a test: records and refuses any reach beyond loopback."""

import os
import sys

_LOOPBACK = ("127.", "::1", "::ffff:127.", "localhost")


def _audit(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host and not host.startswith(_LOOPBACK) and host != os.uname().nodename:
        with open(os.environ["OUTSIDE_CONTACTS"], "a") as log:  # noqa: PTH123
            print(event, host, sys.argv[:1], file=log)
        raise OSError(f"{host} is outside this machine")


sys.addaudithook(_audit)
