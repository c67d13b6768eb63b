"""The flags that describe a job's chain and its output."""

from __future__ import annotations

import functools
from typing import Any, Callable

import click

from spanwise.text.dates import ORDERS
from spanwise.text.rules import LINE_BREAK_RULES
from spanwise.text.schemes import SCHEMES

_Command = Callable[..., Any]

overwrite_option = click.option(
    "--overwrite",
    is_flag=True,
    help="Replace an output file even if it was edited, or is not Spanwise's. Never an input.",
)
_OWN_READING_OPTIONS = (
    click.option(
        "--encoding", metavar="NAME", help="The encoding of the steps' lists, such as gb18030."
    ),
    click.option(
        "--date_order",
        type=click.Choice(ORDERS),
        help="The order of day, month and year in 03/04/2019.",
    ),
)
_STYLE_OPTIONS = (
    click.option(
        "--scheme",
        type=click.Choice(SCHEMES, case_sensitive=False),
        help="The tag scheme to write. By default the input's, or else a model's, or else iob2.",
    ),
    click.option(
        "--tag_position",
        type=click.Choice(["prefix", "suffix"]),
        help="Write B-DRUG or DRUG-B. By default as the input does, or else a model.",
    ),
)
_BACKEND_OPTIONS = (
    click.option(
        "--backend",
        type=click.Choice(["onnx", "onnx_int8", "tensorflow", "onnx_cuda"]),
        help="What runs the model. By default int8, if dev says that it is as good.",
    ),
    click.option(
        "--batch_size",
        type=click.IntRange(min=1),
        default=32,
        show_default=True,
        help="The most windows that are run at once.",
    ),
)
_CHAIN_OPTIONS = (
    click.option(
        "--then",
        metavar="STEP",
        multiple=True,
        help="A further step, which keeps what is there and adds to it. May be repeated.",
    ),
    *_BACKEND_OPTIONS,
    click.option(
        "--line_breaks",
        type=click.Choice(LINE_BREAK_RULES),
        help="Whether a line break ends an entity or a cue's reach. By default a step decides.",
    ),
    click.option(
        "--guess_codes", is_flag=True, help="Give every mention its best code, however doubtful."
    ),
)


def style_options(function: _Command) -> _Command:
    return with_options(_STYLE_OPTIONS, function)


def chain_reading_options(function: _Command) -> _Command:
    """For a command that has a chain, but not the reading flags."""
    return with_options(_OWN_READING_OPTIONS, function)


def backend_options(function: _Command) -> _Command:
    return with_options(_BACKEND_OPTIONS, function)


def chain_options(function: _Command, needs_step: bool = True) -> _Command:
    """Adds STEP and the flags of a chain to a command, which receives them as `chain: Chain`."""

    @functools.wraps(function)
    def with_chain(step: str | None, then: tuple[str, ...], **flags: Any) -> Any:
        # Imported here, so that `spanwise --help` loads neither NumPy nor the tokenizers.
        from spanwise.inference.chain import Chain

        names = ("backend", "batch_size", "line_breaks", "guess_codes", "encoding", "date_order")
        settings = {name: flags.pop(name) for name in names if name in flags}
        return function(chain=Chain(then if step is None else (step, *then), **settings), **flags)

    return with_options((click.argument("step", required=needs_step), *_CHAIN_OPTIONS), with_chain)


def with_options(
    options: tuple[Callable[[_Command], _Command], ...], function: _Command
) -> _Command:
    return functools.reduce(lambda each, option: option(each), reversed(options), function)
