"""Times BiLSTM-CRF training against PyTorch's LSTM with pytorch-crf.

    scripts/run python benchmarks/bilstm_speed.py CORPORA/ruijin --peer_python PEER/bin/python

Both take the same batches, in alternating rounds. Run it on an idle machine.
"""

from __future__ import annotations

import argparse
import itertools
import json
import subprocess
from pathlib import Path

import numpy as np
from training_steps import ROOT, Trainer, training_documents

ROUNDS, STEPS_PER_ROUND, DOCUMENTS = 5, 20, 24


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer_python", required=True, help="has peer-requirements.txt installed")
    arguments = parser.parse_args()

    flags = [f"--flagfile={ROOT}/configs/diabetes_bilstm_crf.flags", "--word2vec_epochs=1"]
    trainer = Trainer(flags, training_documents(arguments.corpus, DOCUMENTS))
    trainer.time(trainer.steps[0])  # The first step optimises the graph and claims the memory.
    info, steps = trainer.info, itertools.cycle(trainer.steps)
    sizes = [info.backbone["vocab_size"], info.backbone["hidden_size"], info.head["lstm_units"]]
    command = [arguments.peer_python, str(ROOT / "benchmarks/bilstm_peer.py")]
    command += map(str, [*sizes, len(info.labels), info.head["dropout"]])
    ours = theirs = characters = 0.0
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peer:
        assert peer.stdout
        peer.stdout.readline()  # It has loaded, and leaves the cores to us.
        for _ in range(ROUNDS):
            batches = [batch for step in itertools.islice(steps, STEPS_PER_ROUND) for batch in step]
            ours += trainer.time(batches)
            characters += sum(batch["unit_mask"].sum() for batch in batches)
            print(json.dumps(batches, default=np.ndarray.tolist), file=peer.stdin, flush=True)
            theirs += float(peer.stdout.readline())

    print(f"{characters:,.0f} characters, {len(info.labels)} labels")
    print(f"Spanwise:                  {characters / ours:7,.0f} characters/s")
    print(f"PyTorch with pytorch-crf:  {characters / theirs:7,.0f} characters/s")
    print(f"ratio:                     {theirs / ours:7.2f}")


if __name__ == "__main__":
    main()
