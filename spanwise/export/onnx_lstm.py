"""TensorFlow's BlockLSTM as ONNX's LSTM, which tf2onnx lacks. S is the size of the state."""

from __future__ import annotations

from typing import Any

import numpy as np

# TensorFlow's gates are input, cell, forget, output. ONNX's are input, output, forget, cell.
_GATE_ORDER = (0, 3, 2, 1)
_FORGET_GATE = 2
_STATES_OUTPUT = 6


def convert_block_lstm(graph: Any, node: Any, name: str, arguments: Any) -> None:
    """A tf2onnx handler, for the BlockLSTM of `layers.bilstm`: zero first state, no peepholes.

    The weights are rearranged by operators, which a runtime folds away as it loads the file.
    """
    inputs, kernel, bias = (node.input[index] for index in (1, 4, 8))
    rows, columns = graph.get_shape(kernel)  # [H + S, 4 * S]
    size = columns // 4

    def constant(label: str, values: Any, dtype: type = np.int64) -> Any:
        return graph.make_const(f"{name}/{label}", np.array(values, dtype)).output[0]

    def apply(operator: str, *operands: str, **attributes: int) -> Any:
        return graph.make_node(operator, list(operands), attr=attributes).output[0]

    gates = np.arange(columns).reshape(4, size)
    order = constant("gate_order", gates[list(_GATE_ORDER)].reshape(1, -1))  # [1, 4 * S]
    weights = apply("Gather", apply("Transpose", kernel), order, axis=0)  # [1, 4 * S, H + S]
    sizes = constant("sizes", [rows - size, size])
    split = graph.make_node("Split", [weights, sizes], attr={"axis": 2}, output_count=2)
    # ONNX adds two biases. The second carries TensorFlow's forget_bias.
    forget = np.zeros((4, size))
    forget[_FORGET_GATE] = node.get_attr_value("forget_bias")
    second_bias = constant("forget_bias", forget.reshape(1, -1), np.float32)
    biases = apply("Concat", apply("Gather", bias, order, axis=0), second_bias, axis=1)
    states = apply("LSTM", inputs, *split.output, biases, hidden_size=size)  # [time, 1, batch, S]
    squeezed = apply("Squeeze", states, constant("direction_axis", [1]))
    graph.replace_all_inputs(node.output[_STATES_OUTPUT], squeezed)
    graph.remove_node(node.name)
