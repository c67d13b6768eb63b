"""The listening socket, and uvicorn from its start to a clean stop."""

from __future__ import annotations

import errno
import os
import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from spanwise.errors import InputError, tr

_GRACE_SECONDS = 20  # For requests in progress; under the 30 that Kubernetes gives.
_BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free port."""
    try:
        addresses = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP
        )
    except (OSError, UnicodeError):
        advice = tr("Give --host an address of this machine, such as 127.0.0.1.")
        raise InputError(tr("the host {!r} is not known", host), advice) from None
    # IPv4 first: every client of `localhost` tries it.
    family, kind, protocol, _, address = min(addresses, key=lambda each: each[0] != socket.AF_INET)
    # Unless the protocol is named, asyncio leaves Nagle's delay on: 40 ms for each answer.
    listener = socket.socket(family, kind, protocol)
    try:
        if os.name == "posix":  # On Windows it would let two servers share the port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(_BACKLOG)
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            advice = tr("Stop what is using it, or choose another --port.")
            raise InputError(tr("port {} of {} is in use", port, host), advice) from None
        cause = tr("cannot listen on port {} of {} ({})", port, host, tr(error.strerror))
        raise InputError(cause, "Choose another --host or --port.") from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def create_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,  # It would hold any text that a client puts in a URL by mistake.
        server_header=False,
        backlog=_BACKLOG,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def stop_on_signals(server: uvicorn.Server) -> None:
    """Newer uvicorns raise a signal again once they have stopped, which would kill the process."""

    def stop(*_: object) -> None:
        server.should_exit = True

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
