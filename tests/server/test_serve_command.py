import re
import signal
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from serving import PATIENCE, Client, reply_of
from support import ROOT, random_model

from spanwise.cli.main import main
from spanwise.server import running
from spanwise.server.access import TOKEN_VARIABLE, read_token


@pytest.fixture
def serve(capsys, monkeypatch, tmp_path):
    """Runs the command on a folder with no model, and gives its exit code and errors."""
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)

    def serve(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["serve", str(tmp_path), "--port=0", *map(str, arguments)])
        return stop.value.code, capsys.readouterr().err

    return serve


def test_a_missing_model_is_named(serve):
    code, err = serve()
    assert code == 2 and "no trained model" in err and "warning" not in err


def test_a_busy_port_is_named(serve):
    with running.listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        code, err = serve("--port", port)
    assert code == 2 and f"port {port} of 127.0.0.1 is in use" in err


def test_a_missing_library_is_named(serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    code, err = serve()
    assert code == 2 and "spanwise[serve]" in err


def test_a_wider_address_without_a_token_is_warned_of(serve, monkeypatch):
    unbound = SimpleNamespace(getsockname=lambda: ("0.0.0.0", 8000))
    monkeypatch.setattr(running, "listen", lambda host, port: nullcontext(unbound))
    assert "warning: anyone who can reach 0.0.0.0" in serve("--host=0.0.0.0")[1]
    monkeypatch.setenv(TOKEN_VARIABLE, "s3cret")
    assert "warning" not in serve("--host=0.0.0.0")[1]


def test_an_empty_token_does_not_open_the_server(serve, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "")
    code, err = serve()
    assert code == 2 and "the token is empty" in err


def test_a_chain_that_waits_for_given_entities_starts_with_no_warning(monkeypatch, capsys):
    monkeypatch.setattr(running, "create_server", lambda app: SimpleNamespace(run=lambda _: None))
    monkeypatch.setattr(running, "stop_on_signals", lambda server: None)
    with pytest.raises(SystemExit):
        main(["serve", "rules:status", "--port=0"])
    assert [line.split()[0] for line in capsys.readouterr().err.splitlines()] == [
        "Serving",
        "Stopped.",
    ]


def test_a_token_file_wins_over_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv(TOKEN_VARIABLE, "variable")
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbffile\r\n")
    assert (read_token(None), read_token(tmp_path / "token")) == ("variable", "file")


def test_it_serves_a_real_model_logs_no_text_and_stops_cleanly(tmp_path, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "s3cret")
    token = {"Authorization": "Bearer s3cret"}
    model = random_model(tmp_path / "model")
    command = [sys.executable, "-m", "spanwise", "serve", str(model), "--port=0", "--max_texts=2"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=ROOT, **streams) as process:
        try:
            banner = next(line for line in process.stdout if line.startswith("Serving on"))
            client = Client(int(re.search(r"http://127\.0\.0\.1:(\d+)", banner)[1]))
            assert client.tag("ZhangSan").status == 401
            assert client.tag(*["ZhangSan"] * 3, headers=token).status == 413
            assert client.tag(["ZhangSan"], headers=token).status == 422
            assert client.send("GET", "/tag?texts=ZhangSan").status == 405
            with client.connect() as connection:  # The signal comes in the middle of a request.
                body = '{"texts": ["ZhangSan左膝疼痛"]}'.encode()
                connection.request("POST", "/tag", body[:9], {**token, "Content-Length": len(body)})
                assert client.send("GET", "/health").status == 200
                process.send_signal(signal.SIGTERM)
                connection.send(body[9:])
                assert reply_of(connection).json()["documents"][0]["entities"]
            assert (process.wait(PATIENCE), process.stdout.read()) == (0, "Stopped.\n")
        finally:
            process.kill()
