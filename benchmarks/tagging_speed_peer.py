"""The peer of tagging_speed.py: transformers on PyTorch, from raw text to entities.

Reads a JSON request per line, and answers each with its entities and the seconds that they took.
It calls the model directly, without the `pipeline` class and its overhead for each piece.
"""

from __future__ import annotations

import json
import sys
import time
from typing import Any, Iterable, Sequence

import torch
import transformers


class Peer:
    def __init__(self, folder: str) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self._model = transformers.AutoModelForTokenClassification.from_pretrained(folder).eval()
        self._labels = dict(self._model.config.id2label)

    def tag(self, texts: Sequence[str], batch_size: int) -> list[list[list[Any]]]:
        encodings = self._tokenizer(list(texts)).encodings
        order = sorted(range(len(texts)), key=lambda index: -len(encodings[index].ids))
        entities = {}
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            rows = self._tokenizer.pad({"input_ids": [encodings[index].ids for index in batch]})
            with torch.inference_mode():
                logits = self._model(**{name: torch.tensor(rows[name]) for name in rows}).logits
            for index, label_ids in zip(batch, logits.argmax(-1).tolist()):
                entities[index] = self._entities(encodings[index], label_ids)
        return [entities[index] for index in range(len(texts))]

    def _entities(self, encoding: Any, label_ids: Iterable[int]) -> list[list[Any]]:
        """Start, end and type, by the tag of each word's first piece."""
        entities: list[list[Any]] = []
        previous_word, open_type = None, ""
        for word, (start, end), label_id in zip(encoding.word_ids, encoding.offsets, label_ids):
            if word is None:
                continue
            if word != previous_word:
                role, _, entity_type = self._labels[label_id].partition("-")
                if entity_type and (role == "B" or entity_type != open_type):
                    entities.append([start, end, entity_type])
                previous_word, open_type = word, entity_type
            if open_type:
                entities[-1][1] = end
        return entities


def main() -> None:
    transformers.logging.disable_progress_bar()
    peer = Peer(sys.argv[1])
    versions = f"transformers {transformers.__version__}, PyTorch {torch.__version__}"
    print(json.dumps(f"{versions}, {torch.get_num_threads()} threads"), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        started = time.perf_counter()
        entities = peer.tag(request["texts"], request["batch_size"])
        seconds = time.perf_counter() - started
        print(json.dumps({"entities": entities, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main()
