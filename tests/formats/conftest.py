import json

import pytest

from spanwise.formats import ReadOptions, read_corpus


@pytest.fixture
def write(tmp_path):
    """Writes a file: bytes as they are, text as UTF-8, and a list of records as JSON Lines."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """Writes a file and reads it as a corpus."""
    return lambda name, content, **options: read_corpus(
        write(name, content), ReadOptions(**options)
    )
