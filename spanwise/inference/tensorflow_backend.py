"""Runs a SavedModel's arithmetic, and nothing else that its file may ask for."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable

from spanwise.compat import tf
from spanwise.devices import gpu_count, session_config
from spanwise.errors import InputError, tr
from spanwise.inference.arrays import Backend
from spanwise.store.model_folder import INPUTS, SAVED_MODEL, WEIGHTS, ModelFolder

_VARIABLES = ("VariableV2", "VarHandleOp")
_HARMLESS_STATEFUL = (*_VARIABLES, "ReadVariableOp", "ResourceGather")
_ASSERTIONS = ("Assert", "Const", "Identity", "Switch")  # The only uses of text: a check's message.
# These claim to have no state, but reach Python, files or the network.
_REACHES_OUT = re.compile("PyFunc|Debug|Immutable|Rpc|Call|Dataset|File")


def session_backend(session: tf.Session, outputs: Iterable[str]) -> Backend:
    """The back end of a session whose graph has the serving inputs and these outputs."""
    nodes = {operation.name for operation in session.graph.get_operations()}
    used = [name for name in INPUTS if name in nodes]
    fetches = {name: f"{name}:0" for name in outputs}
    return lambda batch: session.run(fetches, {f"{name}:0": batch[name] for name in used})


def uses_gpu() -> bool:
    return gpu_count() > 0


def require_plain_path(path: Path) -> None:
    """TensorFlow takes a checkpoint's path for a pattern, and then does not find the checkpoint."""
    if re.search(r"[][*?\\]", str(path.absolute())):
        advice = tr("Rename or move the folder.")
        raise InputError("TensorFlow cannot use a path with [ ] * ? or \\", advice, path.absolute())


def open_weights(folder: ModelFolder) -> tf.train.NewCheckpointReader:
    require_plain_path(folder.path)
    return tf.train.load_checkpoint(str(folder.path / WEIGHTS))


def load_saved_model(folder: ModelFolder, on_cpu: bool = False) -> Backend:
    graph_def = read_serving_graph(folder)
    weights = open_weights(folder)
    assignments, feeds = [], {}
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
        # The file's own restore operations are not run: they could be anything.
        for variable in [each for each in graph.get_operations() if each.type in _VARIABLES]:
            value = tf.placeholder(tf.float32)
            feeds[value] = weights.get_tensor(variable.name)
            if variable.type == "VariableV2":
                assignments.append(tf.raw_ops.Assign(ref=variable.outputs[0], value=value))
            else:
                handle = variable.outputs[0]
                assignments.append(tf.raw_ops.AssignVariableOp(resource=handle, value=value))
        load = tf.group(assignments)
    config = session_config()
    config.use_per_session_threads = True  # See TF_OVERRIDE_GLOBAL_THREADPOOL in compat.py.
    if on_cpu:
        config.device_count["GPU"] = 0
    session = tf.Session(graph=graph, config=config)
    session.run(load, feeds)
    return session_backend(session, folder.info.arrays)


def read_serving_graph(folder: ModelFolder) -> tf.GraphDef:
    """The part of the SavedModel that leads to its outputs, checked to be pure arithmetic."""
    from google.protobuf.message import DecodeError
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    path = folder.verified(SAVED_MODEL) / "saved_model.pb"
    try:
        whole = SavedModel.FromString(path.read_bytes()).meta_graphs[0].graph_def
        graph_def = tf.graph_util.extract_sub_graph(whole, list(folder.info.arrays))
        graph_def.ClearField("library")
        for node in graph_def.node:
            if "debug_name" in node.attr:  # TensorFlow 2 writes it, and 1.15 refuses it.
                del node.attr["debug_name"]
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(graph_def, name="")
    except (AssertionError, DecodeError, LookupError, ValueError, tf.errors.OpError) as error:
        raise InputError(
            tr(
                "TensorFlow {} cannot load this graph ({})",
                tf.__version__,
                str(error).splitlines()[0],
            ),
            "Use the environment that trained it, or its ONNX export.",
            path,
        ) from None
    for operation in graph.get_operations():
        _refuse_side_effects(operation, path)
    return graph_def


def _refuse_side_effects(operation: tf.Operation, path: Path) -> None:
    if operation.type in _ASSERTIONS:
        return
    has_state = operation.op_def.is_stateful and operation.type not in _HARMLESS_STATEFUL
    has_text = any(tensor.dtype == tf.string for tensor in [*operation.inputs, *operation.outputs])
    if has_state or has_text or _REACHES_OUT.search(operation.type):
        raise InputError(
            tr("the graph holds the operation {}, which is more than arithmetic", operation.type),
            "Spanwise does not write such models, and does not run them.",
            path,
        )
