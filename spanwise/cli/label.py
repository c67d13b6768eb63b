"""`spanwise label`: a page for correcting labels, which retrains its own suggestions."""

from __future__ import annotations

import gc
import os
import secrets
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.corpus_options import PATH
from spanwise.cli.job_options import chain_options
from spanwise.cli.options import reading_options
from spanwise.cli.serve import address_options, require_server
from spanwise.console import say, warn
from spanwise.formats import ReadOptions
from spanwise.server.access import Access, is_loopback

if TYPE_CHECKING:
    from spanwise.inference.chain import Chain

_SWITCH_SECONDS = 0.0002  # A save would wait Python's 5 ms for the ranking after each system call.


@click.command("label")
@click.argument("path", metavar="NOTES", type=PATH)
@partial(chain_options, needs_step=False)
@click.option(
    "--output",
    type=PATH,
    required=True,
    help="The JSON Lines file of the labels. With one that has some, labelling goes on.",
)
@click.option(
    "--dev_share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.1,
    show_default=True,
    help="The share of the notes that is labelled with no suggestions, to score the models.",
)
@address_options(8001)
@reading_options
def command(
    path: Path,
    chain: Chain,
    output: Path,
    dev_share: float,
    host: str,
    port: int,
    hosts: tuple[str, ...],
    options: ReadOptions,
) -> None:
    """Label notes in a browser, and retrain a model on them as you go.

    NOTES is a file or a folder in any format. The STEPs, which are as for `spanwise tag`, make the
    first suggestions. Each change is saved at once, and the same command goes on where it stopped.
    """
    require_server()
    from spanwise.labelling.session import labelling
    from spanwise.server.label_routes import create_label_app
    from spanwise.server.running import create_server, listen, stop_on_signals, url_of

    with listen(host, port) as listener, labelling(path, chain, output, options, dev_share) as work:
        address, token = listener.getsockname()[0], secrets.token_urlsafe(24)
        if not is_loopback(address):
            warn("notes and the token cross the network to {} unencrypted.", host)
        access = Access.at(address, host, hosts, token)
        server = create_server(create_label_app(work, access))
        stop_on_signals(server)
        gc.freeze()  # Searching the notes for cycles would hold up a save.
        sys.setswitchinterval(_SWITCH_SECONDS)
        # A browser sends no fragment, so no proxy's log has the token.
        say("Open {}/#token={} to label. Ctrl+C stops.", url_of(listener), token)
        server.run([listener])
        say("Stopped. The labels are in {}.", str(output))
        os._exit(0)  # All is saved, and nobody waits for the ranking or the training.
