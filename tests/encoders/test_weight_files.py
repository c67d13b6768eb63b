import os
import pickle
import random
import zipfile

import numpy as np
import pytest

from spanwise.encoders.torch_file import TorchFile
from spanwise.encoders.weights import SafetensorsFile
from spanwise.errors import InputError

GRID = np.arange(12).reshape(3, 4) / 4 - 1.5
TORCH_FILES = ["zip.bin", "legacy.bin"]
FILES = ["model.safetensors", *TORCH_FILES]


def read_all(path):
    file = SafetensorsFile(path) if path.suffix == ".safetensors" else TorchFile(path)
    return {name: file.read(name) for name in file.shapes}


def write_archive(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("name", FILES)
def test_every_floating_point_type(references, name):
    tensors = read_all(references / "number-types" / name)
    for kind in ("float16", "bfloat16", "float32", "float64"):
        np.testing.assert_array_equal(tensors[kind], GRID)


@pytest.mark.parametrize("name", TORCH_FILES)
def test_views_of_a_shared_storage(references, name):
    tensors = read_all(references / "number-types" / name)
    np.testing.assert_array_equal(tensors["transposed"], GRID.T)
    np.testing.assert_array_equal(tensors["corner"], GRID[1:, 2:])
    np.testing.assert_array_equal(tensors["parameter"], GRID)


@pytest.mark.parametrize("name", TORCH_FILES)
@pytest.mark.parametrize("model", ["tiny-bert", "tiny-albert"])
def test_a_pytorch_file_equals_its_safetensors(references, model, name):
    expected = read_all(references / model / "model.safetensors")
    tensors = read_all(references / model / name)  # Also holds the tied copies.
    assert len(expected) > 30
    np.testing.assert_equal({key: tensors[key] for key in expected}, expected)


@pytest.mark.parametrize("zipped", [True, False])
def test_code_in_a_file_is_named_and_never_run(tmp_path, zipped):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path, content = tmp_path / "weights.bin", pickle.dumps({"a": MakesFolder()}, protocol=2)
    if zipped:
        write_archive(path, {"archive/data.pkl": content})
    else:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"would run \w+\.mkdir"):
        TorchFile(path)
    assert not (tmp_path / "ran").exists()


def test_a_view_cannot_reach_past_its_storage(references, tmp_path):
    with zipfile.ZipFile(references / "number-types" / "zip.bin") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    three_by_four, nine_by_four = b"K\x03K\x04\x86", b"K\x09K\x04\x86"
    members["zip/data.pkl"] = members["zip/data.pkl"].replace(three_by_four, nine_by_four)
    write_archive(tmp_path / "weights.bin", members)
    with pytest.raises(InputError, match="reaches past its storage"):
        TorchFile(tmp_path / "weights.bin")


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_anywhere_is_refused(references, tmp_path, name):
    content = (references / "number-types" / name).read_bytes()
    for length in [*range(0, len(content), 13), len(content) - 1]:
        (tmp_path / name).write_bytes(content[:length])
        with pytest.raises(InputError, match=name):
            read_all(tmp_path / name)


@pytest.mark.parametrize("name", FILES)
def test_a_changed_byte_raises_nothing_but_input_error(references, tmp_path, name):
    content = (references / "number-types" / name).read_bytes()
    refused = 0
    for position in random.Random(0).sample(range(len(content)), 150):
        damaged = bytearray(content)
        damaged[position] ^= 0x04
        (tmp_path / name).write_bytes(damaged)
        try:
            read_all(tmp_path / name)
        except InputError:
            refused += 1
    assert refused > 30  # The rest fall in values or padding, where no change can be seen.
