"""The peers of tagging.py, from raw text to entities, on one transformers folder's weights.

Reads its set-up as a line of JSON, then a request per line, and answers each with its entities and
the seconds that they took. Each model is called directly, without the `pipeline` class and its
overhead for each piece. A long text is cut into windows that do not overlap, which is quickest.
"""

from __future__ import annotations

import json
import sys
import time
from contextlib import redirect_stdout
from functools import lru_cache
from pathlib import Path
from typing import Any, Callable, Iterable, List, Sequence

import ctranslate2
import numpy as np
import onnxruntime
import openvino
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.transformers import optimizer

Engine = Callable[[List[List[int]]], Any]  # From rows of ids to scores [batch, length, labels].


def padded(rows: Sequence[Sequence[int]]) -> dict[str, np.ndarray]:
    ids, mask = np.zeros((2, len(rows), max(map(len, rows))), np.int64)
    for number, row in enumerate(rows):
        ids[number, : len(row)], mask[number, : len(row)] = row, 1
    return {"input_ids": ids, "attention_mask": mask}


def tensors(rows: Sequence[Sequence[int]]) -> dict[str, Any]:
    return {name: torch.from_numpy(values) for name, values in padded(rows).items()}


def on_pytorch(model: Any) -> Engine:
    def run(rows: list[list[int]]) -> Any:
        with torch.inference_mode():
            return model(**tensors(rows)).logits

    return run


def on_ctranslate2(model: Any, folder: str, path: Path) -> Engine:
    if not path.exists():
        ctranslate2.converters.TransformersConverter(folder).convert(str(path), quantization="int8")
    threads = torch.get_num_threads()
    encoder = ctranslate2.Encoder(str(path), compute_type="int8", intra_threads=threads)
    kernel, bias = (each.detach().numpy() for each in model.classifier.parameters())
    return lambda rows: np.array(encoder.forward_batch(rows).last_hidden_state) @ kernel.T + bias


class _Traceable(torch.nn.Module):
    """transformers 5 builds its mask in a way that keeps onnxruntime from fusing attention."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any, mask: Any) -> Any:
        bias = (1.0 - mask.unsqueeze(1).unsqueeze(2).float()) * -10000.0
        hidden = self.model.base_model.embeddings(
            input_ids=ids, token_type_ids=torch.zeros_like(ids)
        )
        for layer in self.model.base_model.encoder.layer:
            own = layer.attention.self
            shape = (*hidden.shape[:2], own.num_attention_heads, own.attention_head_size)
            query, key, value = (
                each(hidden).view(shape) for each in (own.query, own.key, own.value)
            )
            scores = query.permute(0, 2, 1, 3) @ key.permute(0, 2, 3, 1)
            weights = torch.softmax(scores / own.attention_head_size**0.5 + bias, -1)
            attended = (weights @ value.permute(0, 2, 1, 3)).permute(0, 2, 1, 3)
            attended = attended.reshape(*shape[:2], own.all_head_size)
            hidden = layer.attention.output(attended, hidden)
            hidden = layer.output(layer.intermediate(hidden), hidden)
        return self.model.classifier(hidden)


def convert_for_onnxruntime(model: Any, rounded: Path) -> None:
    """Its own optimiser for transformers, and then its dynamic quantiser."""
    sample, config = padded([[1, 2, 3], [1, 2]]), model.config
    plain, fused = (str(rounded.with_stem(name)) for name in ("plain", "fused"))
    axes = {name: {0: "batch", 1: "length"} for name in sample}
    inputs = tuple(map(torch.from_numpy, sample.values()))
    names = {"input_names": list(sample), "dynamic_axes": axes}
    torch.onnx.export(
        _Traceable(model).eval(), inputs, plain, **names, dynamo=False, opset_version=14
    )
    graph = optimizer.optimize_model(plain, "bert", config.num_attention_heads, config.hidden_size)
    if not graph.get_fused_operator_statistics()["Attention"]:
        raise SystemExit("onnxruntime fused no attention, so it would not be at its best.")
    graph.save_model_to_file(fused)
    # 7 bits, as its manual advises without VNNI. They take the same time as 8.
    rounding = {"per_channel": True, "reduce_range": True}
    floats = {"DefaultTensorType": 1}  # It cannot infer the types of the fused operators' outputs.
    quantization.quantize_dynamic(fused, rounded, **rounding, extra_options=floats)


def on_onnxruntime(model: Any, rounded: Path) -> Engine:
    if not rounded.exists():
        convert_for_onnxruntime(model, rounded)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(rounded, options)
    return lambda rows: session.run(None, padded(rows))[0]


def on_openvino(model: Any, path: Path, floats: str, sample: list[list[int]] | None) -> Engine:
    """With a sample, NNCF's static int8 for transformers. What is not int8 runs in `floats`."""
    if not path.exists():
        example = tensors([[1, 2, 3], [1, 2]])
        graph = openvino.convert_model(model, example_input=example)
        if sample:
            import nncf

            data = nncf.Dataset([padded([row]) for row in sample])
            kind = nncf.ModelType.TRANSFORMER
            graph = nncf.quantize(graph, data, model_type=kind, subset_size=len(sample))
        openvino.save_model(graph, path, compress_to_fp16=False)
    options = {"INFERENCE_NUM_THREADS": torch.get_num_threads(), "ENABLE_CPU_PINNING": False}
    compiled = openvino.compile_model(path, "CPU", {**options, "INFERENCE_PRECISION_HINT": floats})
    return lambda rows: compiled(padded(rows))[0]


class Peer:
    def __init__(self, folder: str, work: str, window: int, sample: Sequence[str]) -> None:
        """`work` keeps the converted models. `sample` is text to calibrate on."""
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder).backend_tokenizer
        self._tokenizer.enable_truncation(window)
        load = transformers.AutoModelForTokenClassification.from_pretrained
        model, kept = load(folder).eval(), Path(work)
        # A pretrained checkpoint has LABEL_0 and LABEL_1, which make no entities.
        self._labels = dict(model.config.id2label)
        rows = [each.ids for each in self._tokenizer.encode_batch(sample)]
        engines: dict[str, Callable[[], Engine]] = {
            "pytorch": lambda: on_pytorch(model),
            "pytorch_bfloat16": lambda: on_pytorch(load(folder, dtype=torch.bfloat16).eval()),
            "ctranslate2_int8": lambda: on_ctranslate2(model, folder, kept / "ctranslate2"),
            "onnxruntime_int8": lambda: on_onnxruntime(model, kept / "int8.onnx"),
            "openvino_bfloat16": lambda: on_openvino(model, kept / "float.xml", "bf16", None),
            "openvino_int8": lambda: on_openvino(model, kept / "int8.xml", "f32", rows),
            "openvino_int8_bfloat16": lambda: on_openvino(model, kept / "int8.xml", "bf16", rows),
        }
        self.engine = lru_cache(maxsize=None)(lambda name: engines[name]())

    def tag(self, engine: Engine, texts: Sequence[str], batch_size: int) -> list[list[list[Any]]]:
        windows = [
            (len(window), index, window)
            for index, first in enumerate(self._tokenizer.encode_batch(texts))
            for window in (first, *first.overflowing)
        ]
        windows.sort(key=lambda each: -each[0])
        entities: list[list[list[Any]]] = [[] for _ in texts]
        for start in range(0, len(windows), batch_size):
            batch = windows[start : start + batch_size]
            logits = engine([window.ids for _, _, window in batch])
            for (_, index, window), label_ids in zip(batch, logits.argmax(-1).tolist()):
                entities[index] += self._entities(window, label_ids)
        return entities

    def _entities(self, encoding: Any, label_ids: Iterable[int]) -> list[list[Any]]:
        """Start, end and type, by the tag of each word's first piece."""
        entities: list[list[Any]] = []
        previous_word, open_type = None, ""
        for word, (start, end), label_id in zip(encoding.word_ids, encoding.offsets, label_ids):
            if word is None:
                continue
            if word != previous_word:
                role, _, entity_type = self._labels.get(label_id, "O").partition("-")
                if entity_type and (role == "B" or entity_type != open_type):
                    entities.append([start, end, entity_type])
                previous_word, open_type = word, entity_type
            if open_type:
                entities[-1][1] = end
        return entities


def main() -> None:
    transformers.logging.disable_progress_bar()
    peer = Peer(**json.loads(input()))
    used = (transformers, torch, ctranslate2, onnxruntime, openvino)
    versions = ", ".join(f"{each.__name__} {each.__version__.split('-')[0]}" for each in used)
    print(json.dumps(f"{versions}, {torch.get_num_threads()} threads"), flush=True)
    for line in sys.stdin:
        name, texts, batch_size, clock = json.loads(line)
        with redirect_stdout(sys.stderr):
            engine, now = peer.engine(name), getattr(time, clock)
        started = now()
        entities = peer.tag(engine, texts, batch_size)
        print(json.dumps([entities, now() - started]), flush=True)


if __name__ == "__main__":
    main()
