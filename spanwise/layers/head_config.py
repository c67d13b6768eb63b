"""The settings of a head."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class HeadConfig:
    name: str = "softmax"
    dropout: float = 0.1  # On the backbone's output, and again on the head's own layers'.
    lstm_units: int = 100  # In each direction.
    attention_size: int = 100
    idcnn_filters: int = 128
    idcnn_blocks: int = 4
