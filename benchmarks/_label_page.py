"""Starts `spanwise label`, and calls its routes as its page does."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Iterator, Sequence

import click
from _common import ROOT

from spanwise import Document, Span, write

NOTES, LABELS = "notes.jsonl", "labels.jsonl"


class Page:
    def __init__(self, port: int, token: str, folder: Path) -> None:
        self._port, self._headers = port, {"Authorization": f"Bearer {token}"}
        self._models = folder / f".{LABELS}.labelling"

    def ask(self, route: str, body: Any = None) -> Any:
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, f"/api/{route}", content, self._headers)
            answer = json.loads(connection.getresponse().read())
        if "error" in answer:
            raise click.ClickException(answer["error"])
        return answer

    def check(self, note: Any, entities: Sequence[Span]) -> None:
        labels = {"entities": [span.to_record() for span in entities], "relations": []}
        self.ask("save", {**note, **labels, "status": "checked"})

    def idle(self) -> Any:
        """The state, once nothing is being ranked or trained."""
        while True:
            state = self.ask("state")
            if state["training"]["state"] == "failed":
                raise click.ClickException(state["training"]["error"])
            if not state["is_ranking"] and state["training"]["state"] != "running":
                return state
            time.sleep(0.25)

    def retrain(self) -> Path:
        """The new model, whether or not it was adopted."""
        self.ask("retrain", {})
        return self._models / f"model-{len(self.idle()['curve'])}"


def write_notes(documents: Sequence[Document], folder: Path) -> None:
    write([each.with_entities(()) for each in documents], folder / NOTES)


@contextmanager
def opened(folder: Path, steps: Sequence[str]) -> Iterator[Page]:
    arguments = [str(folder / NOTES), *steps, "--output", str(folder / LABELS), "--port=0"]
    command = [sys.executable, "-m", "spanwise", "label", *arguments]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            said = ""
            for line in process.stderr or ():
                said += line
                found = re.search(r":(\d+)/#token=([\w-]+)", line, re.ASCII)
                if found:
                    yield Page(int(found[1]), found[2], folder)
                    return
            raise click.ClickException(said)
        finally:
            process.terminate()
