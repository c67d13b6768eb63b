"""One view of every kind of weights file: names and shapes at once, tensors on demand."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Tuple

import numpy as np
import safetensors

from spanwise.encoders.reading import FETCH_AGAIN, read_bytes
from spanwise.errors import InputError, tr

Shape = Tuple[int, ...]


class WeightFile(ABC):
    """Holds no open file, so it needs no closing."""

    kind: str

    def __init__(self, path: Path) -> None:
        self.path = path
        read_bytes(path, limit=64)  # Names a missing file, an empty one or an LFS pointer.
        with self._reporting_damage():
            self.shapes = self._read_shapes()

    def read(self, name: str) -> np.ndarray:
        """A tensor in its stored layout. bfloat16, which NumPy lacks, comes as float32."""
        with self._reporting_damage():
            return self._read_tensor(name)

    @abstractmethod
    def _read_shapes(self) -> dict[str, Shape]: ...

    @abstractmethod
    def _read_tensor(self, name: str) -> np.ndarray: ...

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # No parser here bounds what damaged bytes make it raise.
            detail = " ".join(str(error).split())[:200] or type(error).__name__
            raise InputError(
                tr("damaged, or not a {} ({})", self.kind, detail), FETCH_AGAIN, self.path
            ) from error


class SafetensorsFile(WeightFile):
    kind = tr("safetensors file")

    _raw: dict[str, Any] | None = None

    def _read_shapes(self) -> dict[str, Shape]:
        with self._open() as file:
            names = file.keys()
            return {name: tuple(file.get_slice(name).get_shape()) for name in names}

    def _read_tensor(self, name: str) -> np.ndarray:
        with self._open() as file:
            if file.get_slice(name).get_dtype() != "BF16":
                return np.asarray(file.get_tensor(name))
        # The library gives bfloat16 to NumPy users only as the raw bytes of a whole file.
        if self._raw is None:
            self._raw = dict(safetensors.deserialize(self.path.read_bytes()))
        bits = np.frombuffer(self._raw[name]["data"], "<u2")
        return widen_bfloat16(bits).reshape(self.shapes[name])

    def _open(self) -> Any:
        return safetensors.safe_open(str(self.path), framework="numpy")


class TensorFlowFile(WeightFile):
    """`path` is the checkpoint's .index file."""

    kind = tr("TensorFlow checkpoint")

    def _read_shapes(self) -> dict[str, Shape]:
        shapes = self._open().get_variable_to_shape_map()
        return {name: tuple(shape) for name, shape in shapes.items()}

    def _read_tensor(self, name: str) -> np.ndarray:
        tensor = np.asarray(self._open().get_tensor(name))
        return tensor.astype(np.float32) if tensor.dtype.name == "bfloat16" else tensor

    def _open(self) -> Any:
        from spanwise.compat import tf

        return tf.train.NewCheckpointReader(str(self.path.with_suffix("")))


def widen_bfloat16(bits: np.ndarray) -> np.ndarray:
    """A bfloat16 is the upper half of a float32."""
    return (bits.astype(np.uint32) << 16).view(np.float32)
