"""Which exports a model can have, and the order of the work: write, compare, then publish."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Sequence

from spanwise.console import say
from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, RunError, tr
from spanwise.export import transformers_folder
from spanwise.export.placing import refuse_to_overwrite
from spanwise.files import remove_partial_writes
from spanwise.formats import read_corpus
from spanwise.inference.backends import BACKENDS
from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import RunFolder
from spanwise.tasks import find_task
from spanwise.tasks.task import Task
from spanwise.text.document import Document

_ONNX_PACKAGES = ("onnx", "onnxruntime", "tf2onnx")
_PACKAGES = {"onnx": _ONNX_PACKAGES, "onnx_int8": _ONNX_PACKAGES, "transformers": ("safetensors",)}
_FILES = {
    "onnx": [BACKENDS["onnx"]],
    "onnx_int8": [BACKENDS["onnx_int8"]],
    "transformers": transformers_folder.PATHS,
}
EXPORT_FORMATS = tuple(_FILES)
_USUAL_FORMATS = ("onnx", "onnx_int8")
_NOT_EXPORTED = Diagnostic(
    "not_exported",
    "the model is trained and saved, but its export failed: {cause}",
    "It still tags. Give --do_export to try again, or --nodo_export.",
)


def export_unasked(
    folder: ModelFolder, formats: Sequence[str] | None, documents: Sequence[Document]
) -> None:
    """After training: only what the model lacks, and a failure is no more than a warning."""
    wanted = formats or _USUAL_FORMATS
    lacking = [name for name in wanted if not all(map(folder.has, _FILES[name]))]
    if "onnx_int8" in wanted and folder.info.int8_dev_loss is None:  # It was stopped half way.
        lacking.append("onnx_int8")
    try:
        if lacking and issubclass(find_task(folder.info.task), Task):
            export_model(folder, lacking, documents)
    except Exception as error:  # Whatever it is, the training succeeded.
        report(_NOT_EXPORTED.about(cause=str(error).rstrip(". ") or type(error).__name__))


def check_formats(formats: Sequence[str], backbone: str, head: str, task: str = "entities") -> None:
    """Raises InputError if these exports cannot be made, so that it shows before training."""
    choose = tr("Set --export_formats to any of {}.", ", ".join(EXPORT_FORMATS))
    if not formats:
        raise InputError("no export format is given", choose)
    for name in formats:
        if name not in EXPORT_FORMATS:
            raise InputError(tr("there is no export format {!r}", name), choose)
        kind = find_task(task)
        if not issubclass(kind, Task):
            continue
        is_usual = backbone != "word2vec" and head == "softmax"
        if name == "transformers" and not (is_usual and kind.fits_transformers):
            raise InputError(
                tr(
                    "transformers has no model like {} with the {} head, for {}",
                    backbone,
                    head,
                    tr(task),
                ),
                "Export to onnx, or train from a pretrained checkpoint with --head=softmax.",
            )
        missing = [package for package in _PACKAGES[name] if find_spec(package) is None]
        if missing:
            raise InputError(
                tr(
                    "the {} export needs packages that are not installed: {}",
                    name,
                    ", ".join(missing),
                ),
                "Install Spanwise with its `tf1` or `tf2` extra, or start it with scripts/run.",
            )


def export_model(
    folder: ModelFolder, formats: Sequence[str] | None, documents: Sequence[Document]
) -> None:
    """Writes exports into the model folder, of which the caller must be the only writer.

    Args:
        formats: None for those that suit the model.
        documents: the dev set, on which each export is compared with the trained model, and int8
            is scored. By default its run's; with none, pieces are drawn from the vocabulary.

    Raises:
        InputError: a format does not suit the model, or a file of the user's is in the way.
        RunError: an export differs from the trained model. It is not kept; earlier ones are.
    """
    info = folder.info
    wanted = _USUAL_FORMATS if formats is None else formats
    check_formats(wanted, info.backbone["model_type"], info.head["name"], info.task)
    if not issubclass(find_task(info.task), Task):
        say(
            "A model of {} needs no export: {} runs without TensorFlow.", tr(info.task), folder.path
        )
        return
    run = RunFolder.around(folder.path)
    stored_dev = run and run.stored_dev()
    if stored_dev and not documents:
        documents = read_corpus(stored_dev).documents
    if info.members:
        for member in folder.members():
            export_model(member, formats, documents)
        folder.with_files(info.members)
        return
    chosen = [name for name in EXPORT_FORMATS if name in wanted]
    folder = ModelFolder.open(folder.path)  # The caller's copy may lack an earlier export.
    refuse_to_overwrite(folder, [file for name in chosen for file in _FILES[name]])
    onnx_formats = [name for name in chosen if name in BACKENDS]
    try:
        remove_partial_writes(folder.path)
        if onnx_formats:
            from spanwise.export.onnx_files import export_onnx

            export_onnx(folder, onnx_formats, documents)
        if "transformers" in chosen:
            transformers_folder.export_transformers(folder)
    except OSError as error:
        cause = tr(error.strerror or error)
        raise RunError("{}: the export cannot be written ({})", folder.path, cause) from error
