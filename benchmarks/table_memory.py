"""Runs `spanwise table` on 10,000 notes and on 100,000, of the same patients and findings.

    python benchmarks/table_memory.py

Linux only. Exits with 1 if the larger job's peak memory is over a tenth more.
"""

from __future__ import annotations

import argparse
import json
import random
import sys
import tempfile
import time
from pathlib import Path

from many_notes import MOST_GROWTH, peak_megabytes

_FINDINGS, _MENTIONS = 200, 3
_FILLER = "患者今日一般情况尚可，饮食睡眠如常，继续观察。" * 4
_CUES = {"affirmed": "自诉", "negated": "否认", "uncertain": "疑似"}


def write_notes(path: Path, count: int, patients: int) -> None:
    draw = random.Random(count)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            text, entities = "", []
            for _ in range(_MENTIONS):
                status, cue = draw.choice(list(_CUES.items()))
                text += f"{_FILLER}{cue}症状{draw.randrange(_FINDINGS):03}。"
                place = {"start": len(text) - 6, "end": len(text) - 1, "type": "SIGN"}
                facts = {"attributes": {"status": status}, "evidence": {"status": {"cue": cue}}}
                entities.append({**place, **facts, "score": 0.9})
            meta = {"patient": f"{number % patients:07}"}
            note = {"id": f"n{number}", "text": text, "entities": entities, "meta": meta}
            print(json.dumps(note, ensure_ascii=False), file=file)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--notes", type=int, nargs=2, default=(10_000, 100_000))
    parser.add_argument("--patients", type=int, default=2_000)
    flags = parser.parse_args()
    peaks: dict[str, list[float]] = {"csv": [], "xlsx": []}
    for count in flags.notes:
        with tempfile.TemporaryDirectory() as folder:
            notes = Path(folder, "tagged.jsonl")
            write_notes(notes, count, flags.patients)
            size = notes.stat().st_size / 1e6
            for format, seen in peaks.items():
                output, started = Path(folder, f"table.{format}"), time.perf_counter()
                seen.append(peak_megabytes("table", notes, "--by=patient", "--output", output))
                seconds = time.perf_counter() - started
                print(
                    f"{count:7,} notes{size:5.0f} MB {format:5}{seconds:5.0f} s{seen[-1]:5.0f} MB"
                )
    return 0 if all(large <= MOST_GROWTH * small for small, large in peaks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
