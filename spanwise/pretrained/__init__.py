"""Finding and reading pretrained checkpoints. Only a TensorFlow checkpoint loads TensorFlow."""

from spanwise.pretrained.checkpoint import Checkpoint, find_checkpoint
from spanwise.pretrained.config import read_config
from spanwise.pretrained.names import to_transformers_name

__all__ = ["Checkpoint", "find_checkpoint", "read_config", "to_transformers_name"]
