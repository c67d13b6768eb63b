"""Against a hub that the test serves. The library reads its settings on import, hence processes."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

COMMIT = "c0ffee00" * 5
SCRIPT = """
import sys
from spanwise.errors import InputError
from spanwise.encoders import find_checkpoint
for name in sys.argv[1:]:
    try:
        print("found", *(file.name for file in find_checkpoint(name).weight_files))
    except InputError as error:
        print(error)
"""


class Handler(BaseHTTPRequestHandler):
    """Serves the folders under `server.root` as the models of the owner `lab`."""

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        self.wfile.write(self.answer())

    def answer(self):
        self.server.requests.append((self.command, self.path))
        model, _, rest = self.path[len("/lab/") :].partition("/resolve/")
        file = self.server.root / model / rest.partition("/")[2]
        content, headers = b"", {"X-Repo-Commit": COMMIT}
        if model == "blocked":  # As a captive portal answers.
            status, headers = 200, {}
        elif not rest or not file.parent.is_dir():
            status, headers = 404, {"X-Error-Code": "RepoNotFound"}
        elif not file.is_file():
            status = 404
            headers = {} if self.server.is_mirror else {**headers, "X-Error-Code": "EntryNotFound"}
        else:
            status, content = 200, file.read_bytes()
            headers["ETag"] = f'"{hashlib.sha256(content).hexdigest()}"'
        self.send_response(status)
        for key, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(key, str(value))
        self.end_headers()
        return content

    def log_message(self, *_):
        pass


class Hub(HTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.requests, self.is_mirror = root, [], False

    def find(self, *names, **settings):
        """A line of outcome for each name."""
        inherited = {
            key: value
            for key, value in os.environ.items()
            if not key.upper().startswith(("HF_", "HUGGING", "TRANSFORMERS_"))
            and not key.upper().endswith("_PROXY")
        }
        ours = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(self.root / "home"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        self.requests.clear()
        output = subprocess.check_output(
            [sys.executable, "-c", SCRIPT, *names],
            cwd=Path(__file__).parents[2],
            env={**inherited, **ours, **settings},
            text=True,
        )
        return output.splitlines()

    @property
    def downloaded(self):
        paths = [path for method, path in self.requests if method == "GET" and "/resolve/" in path]
        return [path.rpartition("/")[2] for path in paths]


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_only_what_is_needed_downloads_and_only_once(hub, copy_tiny):
    folder = copy_tiny()
    for spare in ("pytorch_model.bin", "tf_model.h5", "tokenizer.json"):
        (folder / spare).write_text("not needed")
    assert hub.find("lab/tiny-bert") == ["found model.safetensors"]
    assert hub.downloaded == ["config.json", "vocab.txt", "model.safetensors"]
    assert all(COMMIT in path for _, path in hub.requests if path.endswith(".safetensors"))
    assert hub.find("lab/tiny-bert") == ["found model.safetensors"]
    assert hub.requests == []

    cached, absent = hub.find("lab/tiny-bert", "lab/other", HF_HUB_OFFLINE="1")
    assert cached == "found model.safetensors"
    assert absent.startswith("lab/other: no such file or folder; HF_HUB_OFFLINE is set")
    assert hub.requests == []


@pytest.mark.parametrize("is_mirror", [False, True])
def test_a_model_with_only_pytorch_shards(hub, copy_tiny, is_mirror):
    hub.is_mirror = is_mirror  # Which does not say why a file is not found.
    folder = copy_tiny(weights="legacy.bin")
    shard = "pytorch_model-00001-of-00001.bin"
    (folder / "pytorch_model.bin").rename(folder / shard)
    (folder / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": {"a": shard}}))
    assert hub.find("lab/tiny-bert") == [f"found {shard}"]


def test_failures_say_what_to_do(hub, copy_tiny):
    copy_tiny(model_type="roberta")
    copy_tiny("tiny-albert", weights=None)
    names = ("lab/tiny-bert", "lab/tiny-albert", "lab/typo", "lab/a--b", "lab/blocked")
    other, weightless, typo, invalid, blocked = hub.find(*names)
    assert "the roberta architecture is not supported" in other
    assert "model.safetensors" not in hub.downloaded
    assert "has no model.safetensors or" in weightless
    assert typo.startswith("lab/typo: no such file or folder, and the hub has no such model")
    assert "not a valid hub name" in invalid
    assert "set HF_ENDPOINT to a mirror" in blocked
