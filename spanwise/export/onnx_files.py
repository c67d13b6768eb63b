"""Writes the ONNX exports, and keeps those that agree with the trained model."""

from __future__ import annotations

from functools import partial
from typing import Sequence

import onnx

from spanwise.console import say
from spanwise.errors import InputError, RunError, tr
from spanwise.export.comparison import Comparison
from spanwise.export.int8_choice import choose_int8
from spanwise.export.onnx_conversion import convert_to_onnx
from spanwise.export.onnx_fusion import prepare_for_fusion
from spanwise.export.onnx_int8 import roundings
from spanwise.export.placing import placing
from spanwise.export.samples import document_batches, generated_batches
from spanwise.inference.backends import BACKENDS
from spanwise.inference.onnx_backend import load_onnx
from spanwise.inference.tensorflow_backend import load_saved_model
from spanwise.store.model_folder import ModelFolder
from spanwise.text.document import Document

# On a tag's probability. Rounding to 8 bits can tip any one close call, so int8 limits the mean.
TOLERANCES = {"onnx": ("largest", 1e-3), "onnx_int8": ("mean", 0.05)}

_LARGEST_FILE = 2**31 - 2**24  # Protobuf's limit, less room for the graph.


def export_onnx(folder: ModelFolder, formats: Sequence[str], documents: Sequence[Document]) -> None:
    if 4 * folder.info.parameters > _LARGEST_FILE:
        advice = tr("Tag with the tensorflow back end, or train a smaller model.")
        raise InputError("this model is too large for an ONNX file's 2 GB", advice, folder.path)
    # A GPU from Ampere on multiplies in TF32, which is itself further off than the tolerance.
    comparison = Comparison(folder, documents, load_saved_model(folder, on_cpu=True))
    model = convert_to_onnx(folder)
    prepare_for_fusion(model)
    if "onnx" in formats:
        _publish(model, "onnx", folder, comparison)
    if "onnx_int8" in formats:
        sample = document_batches(folder, documents, seed=1, most_pieces=4000)
        rounded = roundings(model, [*sample, *generated_batches(folder, seed=1)])
        written = map(
            partial(_publish, name="onnx_int8", folder=folder, comparison=comparison), rounded
        )
        choose_int8(folder, documents, written)


def _publish(
    model: onnx.ModelProto, name: str, folder: ModelFolder, comparison: Comparison
) -> None:
    path = folder.path / BACKENDS[name]
    measure, tolerance = TOLERANCES[name]
    with placing(folder, [BACKENDS[name]]) as staging:
        scratch = staging / BACKENDS[name]
        scratch.write_bytes(model.SerializeToString())
        try:
            difference = getattr(comparison.difference(load_onnx(scratch)), measure)
        except Exception as error:  # ONNX Runtime's errors share no narrower class.
            cause = error.cause if isinstance(error, InputError) else error
            raise RunError(
                "the {} export does not run, and was not kept: {}", name, cause
            ) from error
        finding = tr(
            "The {} difference from the trained model in a tag's probability is "
            "{:.2g} (tolerance {:g}), over {:,} units of "
            "{}.",
            tr(measure),
            difference,
            tolerance,
            comparison.unit_count,
            comparison.source,
        )
        if not difference <= tolerance:  # Also true of NaN.
            raise RunError("the {} export was not kept. {}", name, finding)
    say("Wrote {} ({:.1f} MB). {}", path, path.stat().st_size / 1000000.0, finding)
