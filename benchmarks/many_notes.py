"""Runs `spanwise tag` on 100,000 short notes and on a million, and compares their peak memory.

    python benchmarks/many_notes.py STEP CORPUS

Linux only. Exits with 1 if the larger job takes over a tenth more.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

import spanwise  # noqa: E402

MOST_GROWTH = 1.1
_LENGTH = 12


def write_notes(path: Path, source: str, count: int) -> None:
    draw = random.Random(count)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            start = draw.randrange(len(source) - _LENGTH)
            note = {"id": f"n{number}", "text": source[start : start + _LENGTH]}
            print(json.dumps(note, ensure_ascii=False), file=file)


def peak_megabytes(*arguments: object) -> float:
    command = [sys.executable, "-c", "from spanwise.cli.main import main; main()"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    process = subprocess.Popen([*command, *map(str, arguments)], env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("the job failed")
    return usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("step")
    parser.add_argument("corpus", type=Path, help="one split, in any format")
    parser.add_argument("--notes", type=int, nargs=2, default=(100_000, 1_000_000))
    flags = parser.parse_args()
    source = "".join(document.text for document in spanwise.read(flags.corpus))
    peaks = []
    for count in flags.notes:
        with tempfile.TemporaryDirectory() as folder:
            notes, output = Path(folder, "notes.jsonl"), Path(folder, "tagged.jsonl")
            write_notes(notes, source, count)
            started = time.perf_counter()
            peaks.append(peak_megabytes("tag", flags.step, notes, "--output", output, "--resume"))
            print(f"{count:10,} notes{time.perf_counter() - started:8.0f} s{peaks[-1]:8.0f} MB")
    return 0 if peaks[1] <= MOST_GROWTH * peaks[0] else 1


if __name__ == "__main__":
    sys.exit(main())
