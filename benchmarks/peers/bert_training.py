"""The transformers side of training.py: reads a batch per line, and prints its seconds.

A batch without labels is answered with its logits.
"""

from __future__ import annotations

import json
import runpy
import sys
import time
from pathlib import Path

import torch
from transformers import BertForTokenClassification, get_linear_schedule_with_warmup


def main() -> None:
    # The peer gets the allocator's settings that help Spanwise, and PyTorch's fused optimizer.
    allocator = Path(__file__).resolve().parents[2] / "spanwise/training/allocator.py"
    runpy.run_path(str(allocator))["keep_freed_memory"]()
    checkpoint, layers, labels, steps, bfloat16 = json.loads(sys.argv[1])
    torch.manual_seed(0)
    model = BertForTokenClassification.from_pretrained(
        checkpoint, num_hidden_layers=layers, num_labels=labels
    )
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    for line in sys.stdin:
        batch = {name: torch.tensor(values) for name, values in json.loads(line).items()}
        inputs, is_training = (batch["input_ids"], batch["input_mask"]), "label_ids" in batch
        gold = batch["label_ids"].masked_fill(inputs[1] == 0, -100) if is_training else None
        model.train(is_training)
        started = time.perf_counter()
        with torch.set_grad_enabled(is_training), torch.autocast("cpu", enabled=bfloat16):
            output = model(*inputs, labels=gold)
        if not is_training:
            print(json.dumps(output.logits.float().tolist()), flush=True)
            continue
        output.loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        print(time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    main()
