"""Finds patterns in an ONNX graph, and replaces them."""

from __future__ import annotations

import math
from itertools import islice
from typing import Any, Callable, Dict, Iterator, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

# A pattern is (operator, *patterns of its inputs); or a float, for that constant; or a string,
# which stands for any one tensor, and under which the match gives that tensor's name.
Pattern = Any
Match = Dict[str, str]
MATCHED = ""  # The key of the tensor that the whole pattern gives.

_COMMUTATIVE = ("Add", "Mul")


class GraphEditor:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self._producers = {name: node for node in graph.node for name in node.output}

    def find(self, pattern: Pattern) -> list[Match]:
        outputs = (node.output[0] for node in self._needed_nodes())
        matches = (self._matches(pattern, name, {MATCHED: name}) for name in outputs)
        return [match for each in matches for match in islice(each, 1)]

    def rewrite(self, pattern: Pattern, build: Callable[[Match], str | None]) -> None:
        """Where `pattern` matches, uses the tensor that `build` makes instead, if it makes one."""
        for node in self._needed_nodes():
            match = next(self._matches(pattern, node.output[0], {MATCHED: node.output[0]}), None)
            replacement = None if match is None else build(match)
            if replacement is not None:
                # It takes over the name, so whatever read the old tensor now reads the new.
                new = self._producers.pop(replacement)
                new.output[0] = node.output[0]
                self._producers[node.output[0]] = new

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Adds a node, and gives the name of its output."""
        name = f"{operator}.{len(self._graph.node)}"
        while name in self._producers:
            name += "_"
        self._graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        self._producers[name] = self._graph.node[-1]
        return name

    def build(self, pattern: Pattern, match: Match) -> str:
        """Adds a pattern's nodes, with no attributes, over the tensors that `match` names."""
        if isinstance(pattern, str):
            return match[pattern]
        return self.apply(pattern[0], *(self.build(each, match) for each in pattern[1:]))

    def constant(self, name: str, values: np.ndarray) -> str:
        """Adds a constant, unless there is one of that name."""
        if name not in self._constants:
            self._graph.initializer.append(numpy_helper.from_array(values, name))
            self._constants[name] = self._graph.initializer[-1]
        return name

    def scalar(self, value: float, dtype: type = np.float32) -> str:
        return self.constant(f"{dtype.__name__}({value})", np.array(value, dtype))

    def is_constant(self, name: str) -> bool:
        return name in self._constants

    def values(self, constant: str) -> np.ndarray:
        values: np.ndarray = numpy_helper.to_array(self._constants[constant])
        return values

    def finish(self) -> None:
        """Sorts the nodes, and drops what the output no longer needs. Ends the editing."""
        nodes = [onnx.NodeProto.FromString(n.SerializeToString()) for n in self._needed_nodes()]
        del self._graph.node[:]
        self._graph.node.extend(nodes)
        used = {name for node in nodes for name in node.input}
        for index in reversed(range(len(self._graph.initializer))):
            if self._graph.initializer[index].name not in used:
                del self._graph.initializer[index]

    def _needed_nodes(self) -> list[onnx.NodeProto]:
        """Each comes after the nodes that it reads."""
        ordered, done = [], set()
        pending = [output.name for output in self._graph.output]
        while pending:
            node = self._producers[pending[-1]]
            waiting = [name for name in node.input if name in self._producers and name not in done]
            if waiting:
                pending += waiting
            elif pending.pop() not in done:
                ordered.append(node)
                done.update(node.output)
        return ordered

    def _matches(self, pattern: Pattern, tensor: str, known: Match) -> Iterator[Match]:
        if isinstance(pattern, str):
            if known.get(pattern, tensor) == tensor:
                yield {**known, pattern: tensor}
        elif isinstance(pattern, float):
            is_scalar = tensor in self._constants and not self._constants[tensor].dims
            if is_scalar and math.isclose(self.values(tensor), pattern, rel_tol=1e-6):
                yield known
        elif tensor in self._producers:
            node, (operator, *operands) = self._producers[tensor], pattern
            if node.op_type == operator and len(node.input) == len(operands):
                yield from self._all_match(operands, list(node.input), known)
                if operator in _COMMUTATIVE:
                    yield from self._all_match(operands, list(node.input)[::-1], known)

    def _all_match(
        self, patterns: Sequence[Pattern], tensors: Sequence[str], known: Match
    ) -> Iterator[Match]:
        if not patterns:
            yield known
            return
        for match in self._matches(patterns[0], tensors[0], known):
            yield from self._all_match(patterns[1:], tensors[1:], match)
