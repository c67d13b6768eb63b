"""`spanwise bundle`: all that a machine with no network needs in order to serve."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Sequence

import click

from spanwise.bundle.target import THIS_PYTHON, Target
from spanwise.cli.job_options import chain_options, chain_reading_options
from spanwise.console import say

if TYPE_CHECKING:
    from spanwise.inference.chain import Chain


@click.command("bundle")
@chain_options
@chain_reading_options
@click.option(
    "--output", type=click.Path(path_type=Path), required=True, help="The new folder to write."
)
@click.option(
    "--python",
    metavar="3.N",
    default=THIS_PYTHON,
    show_default=True,
    help="The other machine's Python.",
)
@click.option(
    "--platform",
    metavar="TAG",
    help="Its glibc and processor, as in manylinux_2_28_x86_64. By default this machine's.",
)
@click.option(
    "--also",
    metavar="PACKAGE",
    multiple=True,
    help="A further package, such as pyarrow for Parquet files. May be repeated.",
)
def command(
    chain: Chain,
    output: Path,
    python: str,
    platform: str | None,
    also: Sequence[str],
) -> None:
    """Pack steps and wheels for a machine with no network.

    A STEP is as for `spanwise serve`, and a model needs its ONNX export. On the other machine,
    `python3 FOLDER/start.py` checks the folder, installs it and serves the steps.
    """
    from spanwise.bundle.folder import write_bundle

    digest = write_bundle(output, chain, Target(python, platform), also)
    say("Wrote {}. The bundle's SHA-256 is {}.", output, digest)
    say("Copy it across, and run there: python{} {}/start.py", python, output.name)
