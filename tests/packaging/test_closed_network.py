"""Serving and training on a machine whose every way out leads to a server that counts callers."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from support import read_json

from _environments.targets import PLATFORM, Target
from _environments.tools import CACHE, ROOT
from spanwise import Tagger

TEXTS = ["患者无咳嗽，左膝疼痛。", "糖尿病三年"]


class Hub(BaseHTTPRequestHandler):
    """Serves `server.folder` as any model's files, and notes each request."""

    def do_HEAD(self):
        self.server.requests.append(self.path)
        file = self.server.folder / self.path.rpartition("/")[2]
        content = file.read_bytes() if file.is_file() else b""
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", "c0ffee00" * 5)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    do_GET = do_CONNECT = do_HEAD

    def log_message(self, *_):
        pass


@contextmanager
def hub_of(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.requests = folder, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", server.requests
        server.shutdown()


@pytest.fixture
def closed(tmp_path):
    """The other machine's variables. It has no caches, and must ask for nothing."""
    (tmp_path / "home").mkdir()
    with hub_of(tmp_path / "home") as (url, requests):
        ways_out = ["PIP_INDEX_URL", "CONDA_CHANNEL_ALIAS", "HF_ENDPOINT"]
        ways_out += ["http_proxy", "https_proxy"]
        own = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home")}
        yield {**own, "PIP_CONFIG_FILE": os.devnull, **dict.fromkeys(ways_out, url)}
    assert requests == []


def test_a_bundle_installs_and_serves_with_no_index(wheel, new_installation, closed, tmp_path):
    connected = new_installation(sys.executable)
    connected.install("--no-deps", "--ignore-installed", wheel)
    (connected.site_packages / "locked.pth").write_text("\n".join(site_folders()))
    made = tmp_path / "made"
    with zipfile.ZipFile(ROOT / "tests/fixtures/stored_models/stopped-runs-version-1.zip") as file:
        file.extractall(made)
    (made / "teacher/notes.txt").write_text("a patient's")
    (made / "codes.csv").write_text("code,name\nR05,咳嗽\n", encoding="utf-8")
    (made / "cues.tsv").write_text("cue\tmeaning\tposition\n三年\tpast\tafter\n", encoding="utf-8")
    first, then = made / "teacher", [f"terms:{made}/terms.tsv", f"rules:status:{made}/cues.tsv"]
    then += ["rules:values", f"codes:{made}/codes.csv"]
    steps = [first, *(f"--then={each}" for each in then), "--backend=onnx_int8"]
    said = connected.run("spanwise", "bundle", *steps, f"--output={made}/bundle").stderr
    tagger = Tagger.load(first, "onnx_int8", then=then)
    bundle = (made / "bundle").rename(tmp_path / "病历 bundle")
    shutil.rmtree(made)
    assert not list(bundle.rglob("notes.txt"))
    with zipfile.ZipFile(wheel) as built, zipfile.ZipFile(bundle / "wheels" / wheel.name) as packed:
        assert set(packed.namelist()) == set(built.namelist())

    def serve(python):
        command = [python, bundle / "start.py", "--port=0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, env=closed, encoding="utf-8") as it:
            try:
                log = ""
                while "Serving on" not in log:
                    log += it.stderr.readline() or pytest.fail(log)
                url = re.search(r"http://\S+", log)[0]
                with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                    documents = client.post("/tag", json={"texts": TEXTS}).json()["documents"]
                    return log, documents, client.get("/model").json()["steps"]
            finally:
                it.terminate()

    log, documents, served = serve(sys.executable)
    assert "Installing" in log and re.search("[0-9a-f]{64}", said)[0] in log
    for ours, theirs in zip(documents, tagger.tag(TEXTS)):
        facts = [(each["start"], each["type"], each["attributes"]) for each in ours["entities"]]
        assert facts == [(each.start, each.type, each.attributes) for each in theirs.entities] != []
    digests = [step["digest"] for step in read_json(bundle / "bundle.json")["steps"]]
    assert [step["digest"] for step in served] == digests and served[0]["backend"] == "onnx_int8"

    unit = (bundle / "spanwise.service").read_text()
    program = re.search("ExecStart=/opt/spanwise/(\\S+)", unit)[1]
    log, again, _ = serve(bundle / program)
    assert "Installing" not in log and again == documents


def site_folders():
    return [folder for folder in sys.path if folder.endswith("site-packages")]


def test_an_environment_and_a_checkpoint_are_carried_across(closed, tmp_path):
    """Python and the wheels really travel. To be quick, the lock has only what set-up needs."""
    checkout = tmp_path / "connected"
    ignored = shutil.ignore_patterns(".*", "tests", "output", "build", "dist", "__pycache__")
    shutil.copytree(ROOT, checkout, ignore=ignored)
    (checkout / "notes.csv").write_text("a patient's")
    needed = "(hatchling|packaging|pathspec|pluggy|tomlkit|trove-classifiers)=="
    pins = [pin for pin in Target("tf2").pins("pip") if re.match(needed, pin)]
    (checkout / f"requirements/tf2/{PLATFORM}.pip.txt").write_text("\n".join(pins))
    for tool in CACHE.glob("py[-y]*[0-9]"):
        shutil.copytree(tool, checkout / ".envs/cache" / tool.name)

    def set_up(root, variables):
        subprocess.run([root / "scripts/run", "true"], env=variables, check=True)
        [packages] = root.glob(".envs/tf2/lib/python3.11/site-packages")
        (packages / "rest.pth").write_text("\n".join(site_folders()))  # The rest of the real lock.

    with hub_of(ROOT / "tests/fixtures/transformers/tiny-bert") as (url, _):
        variables = {**os.environ, "HF_ENDPOINT": url, "HF_HUB_OFFLINE": "0"}
        set_up(checkout, variables)
        pack = [checkout / "scripts/pack.sh", "tf2", tmp_path / "packed.tar", "lab/tiny"]
        subprocess.run(pack, env=variables, check=True)
    shutil.rmtree(checkout)
    subprocess.run(["tar", "-xf", "packed.tar"], cwd=tmp_path, check=True)
    root = tmp_path / "spanwise"
    assert not (root / "notes.csv").exists()
    set_up(root, closed)
    flags = ["--data_dir=data", "--init_checkpoint=lab/tiny", "--max_seq_length=32"]
    flags += ["--num_layers=1", "--num_train_epochs=0.05", "--do_train", "--output_dir=run"]
    train = ["scripts/run", "run-sequence-labeling", *flags]
    subprocess.run(train, cwd=root, env=closed, check=True)
    assert (root / "run/model/spanwise.json").exists()
