"""Against a hub that the test serves. The library reads its settings on import, hence processes."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

COMMIT = "c0ffee00" * 5
BLOCK = 10 * 2**20  # The library keeps what arrives in whole blocks.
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
        content = self.answer()
        if self.server.cuts and len(content) > BLOCK:
            content = content[: BLOCK + 100]
            self.server.cuts -= 1
            self.server.is_down = self.server.stays_down
        self.server.sent += len(content)
        self.wfile.write(content)

    def answer(self):
        self.server.requests.append((self.command, self.path))
        model, _, rest = self.path[len("/lab/") :].partition("/resolve/")
        file = self.server.root / model / rest.partition("/")[2]
        content, headers = b"", {"X-Repo-Commit": COMMIT}
        if self.server.is_down:
            status, headers = 503, {}
        elif model == "blocked":  # As a captive portal answers.
            status, headers = 200, {}
        elif self.server.token and self.headers["Authorization"] != f"Bearer {self.server.token}":
            status, headers = 401, {}
        elif not rest or not file.parent.is_dir():
            status, headers = 404, {"X-Error-Code": "RepoNotFound"}
        elif not file.is_file():
            status = 404
            headers = {} if self.server.is_mirror else {**headers, "X-Error-Code": "EntryNotFound"}
        else:
            status, content = 200, file.read_bytes()
            headers["ETag"] = f'"{hashlib.sha256(content).hexdigest()}"'
            if self.server.names_xet:  # A mirror may pass on the hub's headers.
                route = f"http://127.0.0.1:{self.server.server_port}/xet"
                headers.update({"X-Xet-Hash": "a" * 64, "X-Xet-Refresh-Route": route})
            if self.server.knows_ranges and self.headers["Range"]:
                start, size = int(self.headers["Range"][len("bytes=") : -1]), len(content)
                status, content = 206, content[start:]
                headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        self.send_response(status)
        for key, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(key, str(value))
        self.end_headers()
        return content

    def log_message(self, *_):
        pass


class Hub(HTTPServer):
    is_mirror = names_xet = is_down = stays_down = False
    knows_ranges, token, cuts, sent = True, None, 0, 0

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.requests = root, []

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
        self.requests, self.sent = [], 0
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


def test_a_mirror_gives_each_kind_of_vocabulary_and_xet_is_not_asked(hub, copy_tiny, references):
    hub.is_mirror = hub.names_xet = True
    albert = copy_tiny("tiny-albert", vocabulary=())
    shutil.copy(references / "tiny-sentencepiece/spiece.model", albert)
    copy_tiny("tiny-roberta", vocabulary=("vocab.json", "merges.txt"))
    assert hub.find("lab/tiny-albert", "lab/tiny-roberta") == ["found model.safetensors"] * 2
    assert {"spiece.model", "vocab.json", "merges.txt"} < set(hub.downloaded)
    assert not [path for _, path in hub.requests if "xet" in path]


def test_a_private_model_needs_the_token(hub, copy_tiny):
    copy_tiny()
    hub.token = "hf_ours"
    assert "set HF_TOKEN" in hub.find("lab/tiny-bert")[0]
    assert hub.find("lab/tiny-bert", HF_TOKEN="hf_ours\n") == ["found model.safetensors"]


@pytest.mark.parametrize("trouble", ["a cut", "an outage", "no ranges"])
def test_a_broken_download_goes_on(hub, copy_tiny, trouble):
    weights = copy_tiny() / "model.safetensors"
    save_file({"counting": np.arange(BLOCK // 3, dtype=np.float32)}, str(weights))
    hub.cuts, hub.stays_down, hub.knows_ranges = 1, trouble == "an outage", trouble != "no ranges"
    if hub.stays_down:
        assert "run this again" in hub.find("lab/tiny-bert")[0]
        hub.is_down = False
    assert hub.find("lab/tiny-bert") == ["found model.safetensors"]
    [cached] = hub.root.glob("home/hub/*/snapshots/*/model.safetensors")
    assert cached.read_bytes() == weights.read_bytes()
    if hub.knows_ranges:
        assert hub.sent < (0.5 if hub.stays_down else 1.5) * BLOCK


def test_failures_say_what_to_do(hub, copy_tiny):
    copy_tiny(model_type="deberta")
    copy_tiny("tiny-albert", weights=None)
    names = ("lab/tiny-bert", "lab/tiny-albert", "lab/typo", "lab/a--b", "lab/blocked")
    other, weightless, typo, invalid, blocked = hub.find(*names)
    assert "the deberta architecture is not supported" in other
    assert "model.safetensors" not in hub.downloaded
    assert "has no model.safetensors or" in weightless
    assert typo.startswith("lab/typo: no such file or folder, and the hub has no such model")
    assert "not a valid hub name" in invalid
    assert "set HF_ENDPOINT to a mirror" in blocked
