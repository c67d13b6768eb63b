"""PyTorch's two file formats, read without PyTorch and without running anything in the file.

Both hold a pickle in which each tensor is a view of a numbered storage. The zip format keeps
a storage per member; the legacy one appends the storages to a run of pickles.
"""

from __future__ import annotations

import io
import pickle
import struct
import zipfile
from pathlib import Path
from typing import IO, Any, Callable, Dict, NamedTuple

import numpy as np

from spanwise.encoders.reading import read_bytes
from spanwise.encoders.weights import Shape, WeightFile, widen_bfloat16
from spanwise.errors import InputError, tr

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_BFLOAT16 = "u2"
_STORAGE_TYPES = {
    "DoubleStorage": "f8",
    "FloatStorage": "f4",
    "HalfStorage": "f2",
    "BFloat16Storage": _BFLOAT16,
    "LongStorage": "i8",
    "IntStorage": "i4",
    "ShortStorage": "i2",
    "CharStorage": "i1",
    "ByteStorage": "u1",
    "BoolStorage": "b1",
}


class _Storage(NamedTuple):
    key: str
    code: str
    length: int

    @property
    def byte_count(self) -> int:
        return self.length * np.dtype(self.code).itemsize


class _Tensor(NamedTuple):
    storage: _Storage
    offset: int
    shape: Shape
    strides: Shape


class _StateDict(Dict[Any, Any]):
    """Stands in for OrderedDict, and drops the attributes that PyTorch saves on one."""

    def __setstate__(self, state: object) -> None:
        pass


def _view(storage: _Storage, offset: int, shape: Shape, strides: Shape, *_: object) -> _Tensor:
    """Checked here, so that a bad layout is found before any tensor is read."""
    numbers = (offset, *shape, *strides)
    if len(shape) != len(strides) or any(type(each) is not int or each < 0 for each in numbers):
        raise ValueError("a tensor has an impossible layout")
    last = offset + sum((size - 1) * stride for size, stride in zip(shape, strides))
    if 0 not in shape and last >= storage.length:
        raise ValueError("a tensor reaches past its storage")
    return _Tensor(storage, offset, tuple(shape), tuple(strides))


class _Unpickler(pickle.Unpickler):
    """Imports nothing: the few names that weights need resolve to stand-ins."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        super().__init__(stream, encoding="utf-8")  # Python 2 wrote names as byte strings.
        self.path = path
        self.storages: dict[str, _Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        if module == "torch" and name in _STORAGE_TYPES:
            return _STORAGE_TYPES[name]
        # Fresh functions, because a pickle can set attributes on whatever it is handed.
        stand_ins: dict[str, Callable[..., object]] = {
            "collections.OrderedDict": lambda *items: _StateDict(*items),
            "torch._utils._rebuild_tensor": lambda *layout: _view(*layout),
            "torch._utils._rebuild_tensor_v2": lambda *layout: _view(*layout),
            "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
        }
        if f"{module}.{name}" not in stand_ins:
            raise InputError(
                tr("the file holds more than weights: loading it would run {}.{}", module, name),
                "If you trust it, load it in PyTorch and save only the model's state_dict().",
                self.path,
            )
        return stand_ins[f"{module}.{name}"]

    def persistent_load(self, pid: Any) -> _Storage:
        kind, code, key, _device, length, *part_of = pid
        if kind != "storage" or code not in _STORAGE_TYPES.values() or any(part_of):
            raise ValueError("a storage of an unknown kind")
        return self.storages.setdefault(str(key), _Storage(str(key), code, int(length)))


class TorchFile(WeightFile):
    kind = tr("PyTorch weights file")

    def _read_shapes(self) -> dict[str, Shape]:
        self._zipped = read_bytes(self.path, limit=2) == b"PK"
        saved = self._scan_zip() if self._zipped else self._scan_legacy()
        # Training scripts often save the weights beside a step number.
        for wrapper in ("state_dict", "model_state_dict", "model"):
            if isinstance(saved, dict) and isinstance(saved.get(wrapper), dict):
                saved = saved[wrapper]
        entries = saved.items() if isinstance(saved, dict) else ()
        self._tensors = {str(name): each for name, each in entries if isinstance(each, _Tensor)}
        if not self._tensors:
            raise ValueError("it holds no named tensors")
        return {name: tensor.shape for name, tensor in self._tensors.items()}

    def _scan_zip(self) -> object:
        with zipfile.ZipFile(self.path) as archive:
            members = archive.namelist()
            self._root = members[0].partition("/")[0]
            marker = f"{self._root}/byteorder"
            self._order = ">" if marker in members and archive.read(marker) == b"big" else "<"
            unpickler = _Unpickler(io.BytesIO(archive.read(f"{self._root}/data.pkl")), self.path)
            saved = unpickler.load()
            for key, storage in unpickler.storages.items():
                if archive.getinfo(f"{self._root}/data/{key}").file_size != storage.byte_count:
                    raise ValueError("a storage has the wrong size")
        return saved

    def _scan_legacy(self) -> object:
        self._order = "<"  # This format is little-endian whatever machine wrote it.
        with self.path.open("rb") as stream:
            if stream.peek(1)[:1] != pickle.PROTO:
                raise ValueError("it is neither a zip archive nor a pickle")
            if _Unpickler(stream, self.path).load() != _LEGACY_MAGIC:
                raise ValueError("torch.save did not write it")
            for _ in ("format version", "description of the machine"):
                _Unpickler(stream, self.path).load()
            unpickler = _Unpickler(stream, self.path)
            saved = unpickler.load()
            self._positions = {}
            for key in _Unpickler(stream, self.path).load():
                storage = unpickler.storages[key]
                if stream.read(8) != struct.pack("<q", storage.length):
                    raise ValueError("a storage is cut short or has the wrong size")
                self._positions[key] = stream.tell()
                stream.seek(storage.byte_count, io.SEEK_CUR)
            if stream.tell() > self.path.stat().st_size:
                raise ValueError("it is cut short")
        return saved

    def _read_tensor(self, name: str) -> np.ndarray:
        storage, offset, shape, strides = self._tensors[name]
        if self._zipped:
            with zipfile.ZipFile(self.path) as archive:
                content = archive.read(f"{self._root}/data/{storage.key}")
        else:
            with self.path.open("rb") as stream:
                stream.seek(self._positions[storage.key])
                content = stream.read(storage.byte_count)
        dtype = np.dtype(self._order + storage.code)
        # Unlike as_strided, this constructor refuses a view that leaves the buffer.
        tensor: np.ndarray = np.ndarray(
            shape, dtype, content, offset * dtype.itemsize, [n * dtype.itemsize for n in strides]
        )
        return widen_bfloat16(tensor) if storage.code == _BFLOAT16 else tensor.copy()
