"""`spanwise serve`: tags over HTTP, with a page for trying the model."""

from __future__ import annotations

import importlib.util
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

import click

from spanwise.cli.job_options import chain_options, chain_reading_options, with_options
from spanwise.cli.language import FilledHelp
from spanwise.console import say, warn
from spanwise.errors import InputError, tr
from spanwise.server.access import TOKEN_VARIABLE, Access, is_loopback, read_token
from spanwise.server.limits import Limits
from spanwise.text.document import Document

if TYPE_CHECKING:
    from spanwise.inference.chain import Chain

_LAST_BATCH_SECONDS = 3.0
_Command = Callable[..., Any]


def _limit(name: str, meaning: str, least: int = 1) -> Callable[[_Command], _Command]:
    default = getattr(Limits, name)
    kind = click.IntRange(least) if isinstance(default, int) else click.FloatRange(0, min_open=True)
    return click.option(f"--{name}", type=kind, default=default, show_default=True, help=meaning)


def address_options(port: int) -> Callable[[_Command], _Command]:
    options = (
        click.option(
            "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
        ),
        click.option(
            "--port",
            type=click.IntRange(0, 65535),
            default=port,
            show_default=True,
            help="0 takes any free port.",
        ),
        click.option(
            "--allow_host",
            "hosts",
            metavar="NAME",
            multiple=True,
            help="A name that requests may give as their Host, such as a proxy's. May be repeated.",
        ),
    )
    return partial(with_options, options)


def require_server() -> None:
    for package in ("fastapi", "uvicorn"):
        if importlib.util.find_spec(package) is None:
            cause = tr("serving needs {}", package)
            raise InputError(cause, "Install the extra `spanwise[serve]`.")


@click.command("serve")
@address_options(8000)
@chain_options
@chain_reading_options
@click.option(
    "--token_file",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    cls=FilledHelp,
    help=tr("Require the bearer token in this file. {} may hold it instead.", TOKEN_VARIABLE),
)
@_limit("max_body_bytes", "A larger body gets 413.")
@_limit("max_texts", "A request with more texts gets 413.")
@_limit("max_characters", "A request with more characters in all gets 413.")
@_limit("max_requests", "With this many in progress, another request gets 429.")
@_limit("max_upload_seconds", "A body that takes longer to arrive gets 408.")
@_limit("max_file_bytes", "The largest file that the page may upload.")
@_limit("max_file_texts", "The most notes in such a file.")
@_limit("max_file_characters", "The most characters in all of its notes.")
@_limit("max_files", "The most such files in progress at once. 0 turns uploads off.", least=0)
def command(
    chain: Chain,
    host: str,
    port: int,
    token_file: Path | None,
    hosts: tuple[str, ...],
    **limits: Any,
) -> None:
    """Serve a trained model or a term list over HTTP.

    A STEP is as for `spanwise tag`.

    POST /tag with {"texts": [...]} or {"records": [...]} gives {"documents": [...]}, and /table and
    /score take such records. At / is a page that tags a note or a file of notes, and /openapi.json
    describes the rest. No text is logged.
    """
    require_server()
    from spanwise.inference.tagger import Tagger
    from spanwise.server.app import create_app
    from spanwise.server.batching import Batcher
    from spanwise.server.running import create_server, listen, stop_on_signals, url_of

    token = read_token(token_file)
    with listen(host, port) as listener:  # First, so that a busy port is told at once.
        address = listener.getsockname()[0]
        if not is_loopback(address) and token is None:
            warn(
                "anyone who can reach {} can use this server. "
                "Set {} or --token_file to require a token.",
                host,
                TOKEN_VARIABLE,
            )
        access = Access.at(address, host, hosts, token)
        tagger = Tagger.of(chain)
        # A back end's first run is slow, and shows whether it works.
        tagger.apply([Document("warm up")])
        batcher = Batcher(tagger.apply)
        server = create_server(create_app(tagger, batcher, Limits(**limits), access))
        stop_on_signals(server)
        engine = tr("{}, on the {}", tagger.backend or tr("rules"), tagger.device)
        say("Serving on {} with {}. Ctrl+C stops.", url_of(listener), engine)
        server.run([listener])
    is_idle = batcher.close(_LAST_BATCH_SECONDS)
    say("Stopped.")
    if not is_idle:
        os._exit(0)  # Nobody waits for this text, and an ordinary exit would crash the back end.
