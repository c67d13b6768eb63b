"""What runs a model's graph. Each back end maps a batch of windows to emissions."""

from __future__ import annotations

from typing import Callable, Mapping

import numpy as np

from spanwise.errors import InputError
from spanwise.inference.model_folder import SAVED_MODEL, ModelFolder

# The graph's inputs, each int32 [batch, length]. `unit_mask` is 1 at each unit's first piece.
INPUTS = ("input_ids", "input_mask", "unit_mask")
OUTPUT = "emissions"  # float32 [batch, length, labels]

Backend = Callable[[Mapping[str, np.ndarray]], np.ndarray]

BACKENDS = {"tensorflow": SAVED_MODEL}


def load_backend(folder: ModelFolder, name: str | None) -> tuple[str, Backend]:
    if name not in (None, *BACKENDS):
        raise InputError(f"there is no back end {name!r}", f"Choose from {', '.join(BACKENDS)}.")
    from spanwise.inference.tensorflow_backend import load_saved_model

    return "tensorflow", load_saved_model(folder)
