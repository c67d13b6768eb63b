"""The SavedModel's graph to ONNX, through tf2onnx."""

from __future__ import annotations

import logging

import numpy as np
import onnx
from onnx import helper, numpy_helper

from spanwise.compat import tf
from spanwise.errors import RunError
from spanwise.export.onnx_editing import GraphEditor
from spanwise.export.onnx_lstm import convert_block_lstm
from spanwise.inference.tensorflow_backend import open_weights, read_serving_graph
from spanwise.store.model_folder import INPUTS, ModelFolder

# Fixed, so that a file written by any release of onnx loads in onnxruntime 1.10.
OPSET = 13
_IR_VERSION = 7


def convert_to_onnx(folder: ModelFolder) -> onnx.ModelProto:
    """Each variable becomes one initializer of the same name, however many layers use it."""
    graph_def = read_serving_graph(folder)
    # tf2onnx copies its graph dozens of times, so it is given one without the weights.
    variables = _variables_to_inputs(graph_def)
    converted = _run_tf2onnx(graph_def, variables, list(folder.info.arrays))
    _name_in_order(converted)

    shape = ["batch", "length"]
    graph = helper.make_graph(
        converted.node,
        "spanwise",
        [helper.make_tensor_value_info(name, onnx.TensorProto.INT32, shape) for name in INPUTS],
        [
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [*shape, width])
            for name, width in folder.info.arrays.items()
        ],
        converted.initializer,
    )
    model = helper.make_model(
        graph,
        producer_name="spanwise",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    weights = open_weights(folder)
    for name in variables:
        values = np.asarray(weights.get_tensor(name))
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    return model


def _variables_to_inputs(graph_def: tf.GraphDef) -> list[str]:
    """Turns TensorFlow's two kinds of variable into placeholders, and gives their names."""
    variables, additions = [], []
    float32 = tf.AttrValue(type=tf.float32.as_datatype_enum)
    for node in graph_def.node:
        if node.op in ("VariableV2", "VarHandleOp"):
            shape = tf.AttrValue(shape=node.attr["shape"].shape)
            _retype(node, "Placeholder", dtype=float32, shape=shape)
            variables.append(node.name)
        elif node.op == "ReadVariableOp":
            _retype(node, "Identity", T=float32)
        elif node.op == "ResourceGather":
            axis = tf.NodeDef(name=f"{node.name}/first_axis")
            int32 = tf.AttrValue(type=tf.int32.as_datatype_enum)
            _retype(axis, "Const", dtype=int32, value=tf.AttrValue(tensor=tf.make_tensor_proto(0)))
            additions.append(axis)
            indices = tf.AttrValue(type=node.attr["Tindices"].type)
            _retype(node, "GatherV2", Tparams=float32, Tindices=indices, Taxis=int32)
            node.input.insert(2, axis.name)
    graph_def.node.extend(additions)
    return variables


def _retype(node: tf.NodeDef, operation: str, **attributes: tf.AttrValue) -> None:
    node.op = operation
    node.ClearField("attr")
    for key, value in attributes.items():
        node.attr[key].CopyFrom(value)


def _run_tf2onnx(
    graph_def: tf.GraphDef, variables: list[str], outputs: list[str]
) -> onnx.GraphProto:
    from tf2onnx import optimizer, tfonnx

    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)  # It raises what matters.
    present = {node.name for node in graph_def.node}
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    try:
        converted = tfonnx.process_tf_graph(
            graph,
            opset=OPSET,
            input_names=[f"{name}:0" for name in (*INPUTS, *variables) if name in present],
            output_names=[f"{name}:0" for name in outputs],
            custom_op_handlers={"BlockLSTM": (convert_block_lstm, [])},
        )
        result: onnx.GraphProto = optimizer.optimize_graph(converted).make_graph("")
    except Exception as error:  # The library raises nothing narrower.
        raise RunError("tf2onnx cannot convert this model's graph ({})", error) from error
    return result


def _name_in_order(graph: onnx.GraphProto) -> None:
    """tf2onnx's names and order vary from run to run. With these, a model has just one export."""
    GraphEditor(graph).finish()
    names = {each.name: each.name.rpartition(":")[0] for each in (*graph.input, *graph.output)}
    for node in graph.node:
        node.ClearField("name")
        for tensors, kind in ((node.input, "constant"), (node.output, node.op_type)):
            tensors[:] = [
                name and names.setdefault(name, f"{kind}_{len(names)}") for name in tensors
            ]
    for constant in graph.initializer:
        constant.name = names[constant.name]
    graph.initializer.sort(key=lambda constant: constant.name)
