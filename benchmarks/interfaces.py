"""Times each command and each Python function, on 100 notes and on 100,000.

The notes are invented, with two entities in each, and ten notes to a patient. A command's time is
its whole process's. A function's is its first call's, with whatever that imports. The peak memory
is always the largest process's. Training takes the same few steps at either size, so the rest of
its cost shows. The model is a small one, which the baseline trains, so that both sides can load it.
A job that the baseline cannot do, such as a newer function, has no figures for it.

It uses only the public interfaces, and needs the `tf1` or `tf2` extra. `files.py` times Spark.
"""

from __future__ import annotations

import csv
import json
import random
import re
import shlex
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

import click
from _common import POSITIVE, ROOT, SETTINGS, Cost, baseline_option, command_cost, python_cost

_RULES = "terms:{terms} --then rules:status --then rules:values --then codes:{codes}"
_RECIPE = "--backbone=word2vec --head=softmax --word2vec_epochs=1 --head_learning_rate=0.05"
_QUICK_ONLY = "auto_shares='quick=0.01,full=0,long=0'"
COMMANDS = {
    "--help": "--help",
    "agree": "agree {gold} {found}",
    "bundle": f"bundle {_RULES} --output {{out}}/bundle",
    "check": "check {gold}",
    "compare": "compare {found} {gold} --gold {gold}",
    "convert": "convert {gold} {out}/notes.conll --to columns",
    "convert, placing": "convert {loose} {out}/notes.jsonl --place_mentions",
    "convert, a sheet": "convert {sheet} {out}/notes.jsonl --mentions_from found=FINDING",
    "curve": "curve {data} --config {recipe} --seeds 1",
    "deidentify": "deidentify {notes} --key {out}/keys/key --output {out}/safe.jsonl",
    "ensemble": "ensemble {model} {twin} --dev {gold} --output {out}/ensemble",
    "import": "import dslim/bert-base-NER --output {out}/imported",
    "merge": "merge {gold} {found} --output {out}/merged.jsonl",
    "report": "report {found} --gold {gold} --output {out}/report.html",
    "review": "review {model} {gold} --limit 100 --output {out}/doubts.jsonl",
    "score": "score {gold} {found}",
    "split": "split {gold} {out}/data",
    "table": "table {found} --by patient --output {out}/patients.csv",
    "table, a study": "table {found} --by patient --study {study} --output {out}/study.csv",
    "table, events": "table {found} --by patient --events {out}/events.csv",
    "tag, terms": "tag terms:{terms} {notes} --output {out}/tagged.jsonl",
    "tag, to a sheet": "tag terms:{terms} {notes} --to sheet --output {out}/sheet.csv",
    "tag, four rules": f"tag {_RULES} {{notes}} --output {{out}}/tagged.jsonl",
    "tag, dates": "tag terms:{terms} {notes} --then rules:dates --output {out}/tagged.jsonl",
    "tag, identifiers": "tag rules:identifiers {notes} --output {out}/tagged.jsonl",
    "tag, a model": "tag {model} {notes} --output {out}/tagged.jsonl",
}

_READ = "documents = spanwise.read(found)"
_TEXTS = "texts = [row['note'] for row in csv.DictReader(open(notes, encoding='utf-8'))]"
_SERVE = """
command = [sys.executable, "-m", "spanwise", "serve", f"terms:{terms}", "--port=0"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=out) as server:
    try:
        url = next(word for line in server.stderr for word in line.split() if "://" in word)
        client = http.client.HTTPConnection(url.split("/")[2])
        for at in range(0, len(texts), 100):
            body = json.dumps({"texts": texts[at : at + 100]})
            client.request("POST", "/tag", body, {"Content-Type": "application/json"})
            assert json.load(client.getresponse())["documents"]
    finally:
        server.terminate()
"""
_LABEL = """
arguments = ["label", notes, f"terms:{terms}", "--output=labels.jsonl", "--port=0"]
command = [sys.executable, "-m", "spanwise", *arguments]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=out) as server:
    try:
        url = next(word for line in server.stderr for word in line.split() if "#token=" in word)
        client = http.client.HTTPConnection(url.split("/")[2])
        def ask(route, body):
            token = {"Authorization": f"Bearer {url.split('=')[-1]}"}
            client.request("POST", f"/api/{route}", json.dumps(body), token)
            return json.load(client.getresponse())
        for _ in range(30):
            assert "error" not in ask("save", {**ask("next", {})["note"], "status": "checked"})
    finally:
        server.terminate()
"""
# A server that answers at once, in the same process, so its own time is counted too.
_LANGUAGE_MODEL = """
import http.server, threading
reply = json.dumps({"choices": [{"message": {"content": '[{"text": "血糖", "type": "TEST"}]'}}]})
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(f"HTTP/1.0 200 OK\\r\\n\\r\\n{reply}".encode())
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.server_port}/v1"
with open(f"{out}/llm.json", "w") as file:
    json.dump({"url": url, "model": "any", "types": ["TEST"]}, file)
"""
# What is done beforehand, and what is timed.
PROGRAMS = {
    "serve, terms": (f"{_TEXTS}; import http.client, subprocess", _SERVE),
    "label, 30 notes": ("import http.client, subprocess", _LABEL),
    "read()": ("", _READ),
    "write()": (_READ, "spanwise.write(documents, f'{out}/notes.jsonl')"),
    "score()": ("", "spanwise.score(gold, found).f1"),
    "to_frame()": (f"{_READ}; import pandas", "spanwise.to_frame(documents)"),
    "to_table()": ("import pandas", "spanwise.to_table(found, 'patient')"),
    "to_events()": ("import pandas", "spanwise.to_events(found, 'patient')"),
    "write_table()": ("", "spanwise.write_table(found, 'patient', f'{out}/patients.csv')"),
    "tag(), terms": ("", "spanwise.tag(f'terms:{terms}', notes, f'{out}/tagged.jsonl')"),
    "tag(), a language model": (
        f"import json{_LANGUAGE_MODEL}",
        "spanwise.tag(f'llm:{out}/llm.json', notes, f'{out}/tagged.jsonl')",
    ),
    "deidentify()": ("", "spanwise.deidentify(notes, f'{out}/safe.csv', key=f'{out}/keys/key')"),
    "Tagger.tag(), terms": (_TEXTS, "spanwise.Tagger.load(f'terms:{terms}').tag(texts)"),
    "Tagger.stream(), a model": (_TEXTS, "all(spanwise.Tagger.load(model).stream(texts))"),
    "train()": ("", "spanwise.train(f'{out}/run', recipe, data_dir=data)"),
    "train(), auto": ("", f"spanwise.train(f'{{out}}/run', 'auto', data_dir=data, {_QUICK_ONLY})"),
    "train(), from a list": (
        "",
        "spanwise.train(f'{out}/run', recipe, teacher=f'terms:{terms}', unlabelled_file=notes)",
    ),
}
_TIMING = """
import sys; del sys.path[0]
import csv, json, os, time
before, timed, places = sys.argv[1:]
globals().update(json.loads(places))
def clocks():
    return time.perf_counter(), time.process_time() + sum(os.times()[2:4])
exec(f"import spanwise; {before}" if before else "")
started = clocks()
exec(f"import spanwise\\n{timed}")
with open(f"{out}/seconds.json", "w") as file:
    json.dump([end - start for start, end in zip(started, clocks())], file)
"""
_WITHOUT_NOTES = ("--help", "bundle", "import")
# Start-up is noisy, so the best of a few rounds counts, unless one already takes this long.
_ROUNDS, _LONG_SECONDS = 3, 2.0

_PARTS = [side + part for side in "左右双" for part in "膝肩肘踝腕髋手眼耳肺"]
_TERMS = {
    "SIGN": [part + sign for part in _PARTS for sign in ("疼痛", "肿胀", "麻木", "出血")],
    "DISEASE": [part + disease for part in _PARTS for disease in ("感染", "肿瘤", "挫伤")],
    "TEST": ["血糖", "血钾", "血钠", "肌酐", "尿酸", "胆固醇"],
    "DRUG": ["二甲双胍", "阿司匹林", "缬沙坦", "硝苯地平", "布洛芬", "头孢呋辛"],
}
_PAIRS = [("SIGN", "TEST"), ("DISEASE", "DRUG")]
_CUES = {"affirmed": "有", "negated": "否认", "uncertain": "疑似"}


def invent_notes(count: int) -> Iterator[dict[str, Any]]:
    draw = random.Random(0)
    for number in range(count):
        status, kinds = draw.choice(list(_CUES)), draw.choice(_PAIRS)
        finding, measured = (draw.choice(_TERMS[kind]) for kind in kinds)
        unit = "mg" if kinds[1] == "DRUG" else "mmol/L"
        text = f"{_CUES[status]}{finding}。{measured}{draw.randrange(999) / 10}{unit}。"
        entities = [
            {
                "start": text.index(term),
                "end": text.index(term) + len(term),
                "type": kind,
                "attributes": {"status": own},
            }
            for term, kind, own in zip((finding, measured), kinds, (status, "affirmed"))
        ]
        meta = {"patient": f"P{number // 10:05}"}
        yield {"id": f"n{number}", "text": text, "entities": entities, "meta": meta}


def with_mistakes(notes: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A twentieth of the entities are missed, and as many are cut short."""
    draw = random.Random(1)
    for note in notes:
        kept = (each for each in note["entities"] if draw.random() > 0.05)
        found = [{**e, "end": e["end"] - (draw.random() < 0.05), "score": 0.9} for e in kept]
        yield {**note, "entities": found}


def write_lines(path: Path, lines: Iterable[object]) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        for line in lines:
            print(line if type(line) is str else json.dumps(line, ensure_ascii=False), file=file)
    return str(path)


def write_inputs(folder: Path, count: int) -> dict[str, str]:
    """The places that the rows name."""
    notes, terms = list(invent_notes(count)), [(t, kind) for kind in _TERMS for t in _TERMS[kind]]
    write_lines(folder / "data/dev.jsonl", notes[:20])
    recipe = [*_RECIPE.split(), f"--num_train_epochs={300 / count}"]
    with (folder / "notes.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ((each["id"], each["meta"]["patient"], each["text"]) for each in notes)
        csv.writer(file).writerows([("id", "patient", "note"), *rows])
    named = ((each["text"], each["entities"][0]) for each in notes)
    answers = [(text, text[first["start"] : first["end"]]) for text, first in named]
    loose = ({"text": t, "entities": [{"text": found, "type": "FINDING"}]} for t, found in answers)
    codes = (f"C{number:03}\t{term}" for number, (term, _) in enumerate(terms))
    return {
        "notes": str(folder / "notes.csv"),
        "data": str(folder / "data"),
        "gold": write_lines(folder / "data/train.jsonl", notes),
        "found": write_lines(folder / "found.jsonl", with_mistakes(notes)),
        "study": write_lines(
            folder / "study.csv", ["variable,match,take", *(f"{t},{t},status" for t, _ in terms)]
        ),
        "loose": write_lines(folder / "loose.jsonl", loose),
        "sheet": write_lines(folder / "sheet.csv", map(",".join, [("text", "found"), *answers])),
        "terms": write_lines(folder / "terms.tsv", map("\t".join, terms)),
        "codes": write_lines(folder / "codes.tsv", codes),
        "recipe": write_lines(folder / "recipe.flags", recipe),
    }


def train_models(folder: Path, checkout: Path) -> dict[str, str]:
    places, models = write_inputs(folder, 100), {}
    for seed, name in enumerate(("model", "twin")):
        flags = f"num_train_epochs=15, seed={seed}, do_export=True, export_formats='onnx'"
        program = f"spanwise.train(f'{{out}}/run', recipe, data_dir=data, {flags})"
        (folder / name).mkdir()
        program_cost("", program, {**places, "out": str(folder / name)}, checkout)
        models[name] = str(folder / name / "run/model")
    return models


def program_cost(before: str, timed: str, places: dict[str, str], checkout: Path) -> Cost:
    whole = python_cost("-c", _TIMING, before, timed, json.dumps(places), checkout=checkout)
    seconds, cpu_seconds = json.loads(Path(places["out"], "seconds.json").read_text())
    return Cost(seconds, cpu_seconds, whole.megabytes)


def cost_of(row: str, places: dict[str, str], checkout: Path) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        places = {**places, "out": out}
        if row in PROGRAMS:
            return program_cost(*PROGRAMS[row], places, checkout)
        arguments = (each.format(**places) for each in shlex.split(COMMANDS[row]))
        return command_cost(*arguments, checkout=checkout)


def best_costs(
    row: str, places: dict[str, str], checkouts: Sequence[Path], at_once: int
) -> dict[Path, Cost]:
    """A side that fails is left out, and says why if it is this checkout."""
    rounds: dict[Path, list[Cost]] = {checkout: [] for checkout in checkouts}
    for _ in range(_ROUNDS):
        with ThreadPoolExecutor(at_once) as pool:
            jobs = {checkout: pool.submit(cost_of, row, places, checkout) for checkout in rounds}
        for checkout, job in jobs.items():
            try:
                rounds[checkout].append(job.result())
            except click.ClickException as failure:
                del rounds[checkout]
                if checkout == ROOT:
                    failure.show()
        if any(own[0].cpu_seconds > _LONG_SECONDS for own in rounds.values()):
            break
    return {checkout: Cost(*map(min, zip(*own))) for checkout, own in rounds.items()}


def cells_of(costs: dict[Path, Cost], checkouts: Sequence[Path]) -> Iterator[str]:
    for cost in map(costs.get, checkouts):
        yield (
            f"{cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.megabytes:,.0f}"
            if cost
            else "| |"
        )
    for other in checkouts[1:]:
        has_both = ROOT in costs and other in costs
        yield f"{costs[ROOT].cpu_seconds / costs[other].cpu_seconds:.2f}" if has_both else ""


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


@click.command(help=__doc__, context_settings=SETTINGS)
@baseline_option
@click.option("--only", metavar="PATTERN", default="", help="The rows whose name has this regex.")
@click.option("--notes", "counts", type=POSITIVE, multiple=True, default=(100, 100_000))
@click.option(
    "--together",
    is_flag=True,
    help="Run both sides at once. That is quicker, but each has half of the cores.",
)
def main(baseline: Path | None, only: str, counts: Sequence[int], together: bool) -> None:
    jobs = {**COMMANDS, **{name: timed for name, (_, timed) in PROGRAMS.items()}}
    rows = [name for name in jobs if re.search(only, name)]
    if not rows:
        raise click.UsageError(f"--only matches none of: {'; '.join(jobs)}")
    checkouts, has_failed = [ROOT, *filter(None, [baseline])], False
    header = ["Seconds", "CPU", "Peak MB"]
    header += [*(f"Baseline: {name}" for name in header), "CPU ratio"] if baseline else []
    with tempfile.TemporaryDirectory() as folder:
        needs_model = any("model" in jobs[row] for row in rows)
        models = train_models(Path(folder, "models"), checkouts[-1]) if needs_model else {}
        print_row("Job", "Notes", *header)
        print_row("---", *["---:"] * (1 + len(header)))
        for count in counts:
            places = {**write_inputs(Path(folder, "inputs"), count), **models}
            for row in (row for row in rows if count == counts[0] or row not in _WITHOUT_NOTES):
                costs = best_costs(row, places, checkouts, len(checkouts) if together else 1)
                has_failed |= ROOT not in costs
                notes = "" if row in _WITHOUT_NOTES else f"{count:,}"
                print_row(row, notes, *cells_of(costs, checkouts))
            shutil.rmtree(Path(folder, "inputs"))
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
