"""What runs a model's graph. Each back end maps a batch of windows to its named arrays."""

from __future__ import annotations

from importlib.util import find_spec

from spanwise.errors import InputError, tr
from spanwise.inference.arrays import Backend
from spanwise.store.model_folder import SAVED_MODEL, ModelFolder

# Each back end's place in the model folder.
BACKENDS = {"onnx": "model.onnx", "onnx_int8": "model.int8.onnx", "tensorflow": SAVED_MODEL}
_ONNX_ON_GPU = "onnx_cuda"  # The `onnx` export again, and only when it is asked for.
MOST_INT8_LOSS = 0.2  # Points of dev F1, for int8 to be the default.
# For a teacher, which has much to read, and whose student averages out small errors.
HASTY, _MOST_HASTY_LOSS = "hasty", 1.0

_RUNTIMES = {"onnx": "onnxruntime", "onnx_int8": "onnxruntime", "tensorflow": "tensorflow"}
_EXTRAS = {"onnxruntime": "`onnx`", "tensorflow": "`tf1` or `tf2`"}


def load_backend(folder: ModelFolder, name: str | None) -> tuple[str, Backend]:
    """The named back end, or the best that the folder holds and this Python can run."""
    name = _default(folder, _MOST_HASTY_LOSS) if name == HASTY else name
    known, on_gpu = (*BACKENDS, _ONNX_ON_GPU), name == _ONNX_ON_GPU
    if name not in (None, *known):
        raise InputError(
            tr("there is no back end {!r}", name), tr("Choose from {}.", ", ".join(known))
        )
    name = "onnx" if on_gpu else name or _default(folder)
    if name != "tensorflow" and not folder.has(BACKENDS[name]):
        raise InputError(tr("this model has no {} export", name), how_to_export(name), folder.path)
    if not _can_run(name):
        advice = tr("Install Spanwise with its {} extra.", _EXTRAS[_RUNTIMES[name]])
        if name == "tensorflow":
            advice += tr(" Or tag with an ONNX export. {}", how_to_export("onnx"))
        cause = tr("the {} back end needs {}, which is not installed", name, _RUNTIMES[name])
        raise InputError(cause, advice, folder.path)
    if name == "tensorflow":
        from spanwise.inference.tensorflow_backend import load_saved_model

        return name, load_saved_model(folder)
    from spanwise.inference.onnx_backend import load_onnx

    is_transformer = folder.info.backbone["model_type"] != "word2vec"
    run = load_onnx(folder.verified(BACKENDS[name]), on_gpu, in_parts=is_transformer)
    return _ONNX_ON_GPU if on_gpu else name, run


def runs_on_gpu(name: str) -> bool:
    """Of a back end that has been loaded, or of an ensemble's, joined by `+`."""
    if "tensorflow" not in name:
        return name == _ONNX_ON_GPU
    from spanwise.inference.tensorflow_backend import uses_gpu

    return uses_gpu()


def _default(folder: ModelFolder, most_loss: float = MOST_INT8_LOSS) -> str:
    """If none will do, the one whose error says best what is lacking."""
    loss, order = folder.info.int8_dev_loss, ["onnx", "tensorflow"]
    order.insert(1 if loss is None else 0 if loss <= most_loss else 2, "onnx_int8")
    present = [name for name in order if folder.has(BACKENDS[name])]
    return next(filter(_can_run, present), present[0] if present else "tensorflow")


def _can_run(name: str) -> bool:
    return find_spec(_RUNTIMES[name]) is not None


def how_to_export(name: str) -> str:
    return tr(
        "Where TensorFlow is installed, run: "
        "run-sequence-labeling --do_export --export_formats={} --output_dir=RUN",
        name,
    )
