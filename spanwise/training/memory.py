"""How many pieces a device can train on at once, and going on with fewer when that was too many."""

from __future__ import annotations

import gc
import re
from typing import Any, Callable, Mapping

from spanwise.compat import tf
from spanwise.console import warn
from spanwise.devices import CARD_OF_8_GB, gpu_count, offered_bytes
from spanwise.encoders.families import FAMILIES
from spanwise.errors import RunError
from spanwise.settings import Settings
from spanwise.training.batching import BatchPlan

CPU_PIECE_BUDGET = 2048
_USABLE_SHARE = 0.9  # The rest is for the head, the libraries' workspace and fragments.
# Fitted to the peaks of BERT-base at 2048 pieces. `benchmarks/devices.py memory` checks it.
_WEIGHT_COPIES = 6  # The weights, Adam's two moments, a gradient, its sum, and the dev graph.
_PER_HIDDEN, _PER_INTERMEDIATE, _PER_ATTENTION = 19, 4, 3  # Tensors that a layer holds.
_LAYERS_WHEN_RECOMPUTED = 5
# The allocator's words, XLA's and the generated kernels'. A full disk is exhaustion too.
_NO_MEMORY = re.compile("OOM|[Oo]ut of memory|[Ff]ailed to allocate")


def piece_budget(settings: Settings, config: Mapping[str, Any], longest: int, replicas: int) -> int:
    """For a backbone with this `config`, and windows of up to `longest` pieces. 0 is no limit."""
    devices = settings.devices
    if devices.max_batch_pieces is not None:
        return devices.max_batch_pieces
    # word2vec is small; a TPU cannot accumulate; the reference encoder stays as it was.
    if config["model_type"] == "word2vec" or devices.use_tpu or settings.encoder.reference_encoder:
        return 0
    if replicas > devices.num_devices:  # Several machines must agree, whatever each one has.
        memory = CARD_OF_8_GB if gpu_count() else None
    else:
        memory = offered_bytes(devices.num_devices)
    if memory is None:
        return CPU_PIECE_BUDGET
    holds_few_layers = devices.recompute or settings.encoder.freeze_backbone
    return max(longest, _pieces_within(memory, config, longest, holds_few_layers))


def _pieces_within(memory: int, config: Mapping[str, Any], longest: int, few_layers: bool) -> int:
    hidden, intermediate = config["hidden_size"], config["intermediate_size"]
    layers = own_layers = config["num_hidden_layers"] * config.get("inner_group_num", 1)
    if FAMILIES[config["model_type"]].shares_layers:
        own_layers = config.get("num_hidden_groups", 1) * config.get("inner_group_num", 1)
    embeddings = config["vocab_size"] * (config.get("embedding_size") or hidden)
    weights = embeddings + own_layers * hidden * (4 * hidden + 2 * intermediate)
    attention = config["num_attention_heads"] * longest
    in_a_layer = (
        _PER_HIDDEN * hidden + _PER_INTERMEDIATE * intermediate + _PER_ATTENTION * attention
    )
    held_layers = min(layers, _LAYERS_WHEN_RECOMPUTED) if few_layers else layers
    floats = memory * _USABLE_SHARE / 4
    return int((floats - _WEIGHT_COPIES * weights) / (held_layers * in_a_layer))


def train_in_memory(train: Callable[[BatchPlan], None], plan: BatchPlan, may_retry: bool) -> None:
    """`train` goes on from the run's last checkpoint, and holds nothing once it has failed."""
    while True:
        try:
            train(plan)
            return
        except (MemoryError, tf.errors.ResourceExhaustedError) as error:
            if not isinstance(error, MemoryError) and not _NO_MEMORY.search(str(error)):
                raise
        if not plan.half_budget:
            raise RunError(
                "out of memory, even with one window at a time. Free the device's memory, add "
                "--recompute or lower --eval_batch_size, and the run resumes in the same folder. "
                "A lower --max_seq_length or --num_layers needs a new one."
            )
        if not may_retry:
            raise RunError(
                "out of memory, with {} pieces at a time. Give a lower "
                "--max_batch_pieces, or add --recompute. Neither changes the update, so the run "
                "resumes in the same folder.",
                2 * plan.half_budget,
            )
        warn(
            "out of memory. Going on from the last checkpoint with {} pieces at "
            "a time, which gives the same updates. --max_batch_pieces sets that from the start.",
            plan.half_budget,
        )
        plan = plan.split_anew(plan.half_budget)
        gc.collect()  # A closed session keeps its variables until it is collected.
