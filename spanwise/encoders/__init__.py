"""Finding and reading pretrained checkpoints. Only a TensorFlow checkpoint loads TensorFlow."""

from spanwise.encoders.checkpoint import Checkpoint, find_checkpoint
from spanwise.encoders.config import read_config
from spanwise.encoders.names import to_transformers_name

__all__ = ["Checkpoint", "find_checkpoint", "read_config", "to_transformers_name"]
