"""Prints the diabetes paper's table as Markdown, given the runs' folder and those that failed."""

from __future__ import annotations

import sys
from pathlib import Path

from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import RunFolder

# Each run's folder, with its model's name and F1 in the paper.
PAPER = {
    "idcnn_crf": ("IDCNN-CRF", 61.93),
    "bilstm_crf": ("BiLSTM-CRF", 65.25),
    "bilstm_att_crf": ("BiLSTM-ATT-CRF", 66.47),
    "bert_bilstm_crf": ("BERT-BiLSTM-CRF", 67.72),
    "albert_bilstm_crf": ("ALBERT-BiLSTM-CRF", 67.92),
}
COLUMNS = ("Precision", "Recall", "F1", "Parameters", "Minutes in training steps")


def measured_cells(run: RunFolder, has_failed: bool) -> list[str]:
    results = run.predictions / "results.json"
    if has_failed or not results.exists():
        return ["not measured"] + [""] * (len(COLUMNS) - 1)
    scores = run.read_json(results)
    return [
        *(f"{100 * scores[name]:.2f}" for name in ("precision", "recall", "f1")),
        f"{ModelFolder.open(run.model).info.parameters:,}",
        f"{run.history()[-1].seconds / 60:.1f}",
    ]


def main(runs: Path, failed: list[str]) -> None:
    rows = [["Model", *COLUMNS, "Paper's F1"], ["---"] * (len(COLUMNS) + 2)]
    for folder, (name, published) in PAPER.items():
        cells = measured_cells(RunFolder(runs / folder), folder in failed)
        rows.append([name, *cells, f"{published:.2f}"])
    for row in rows:
        print(f"| {' | '.join(row)} |")
    print("\nStrict test scores. The paper's test labels are not public, so its split differs.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
