"""Times BiLSTM-CRF training against PyTorch's LSTM with pytorch-crf.

    scripts/run python benchmarks/bilstm_speed.py CORPORA/ruijin --peer_python PEER/bin/python

Both take the same batches, in alternating rounds. Run it on an idle machine.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from training_steps import Trainer, write_sample

HERE = Path(__file__).resolve().parent
ROUNDS, STEPS_PER_ROUND, DOCUMENTS = 5, 20, 24


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer_python", required=True, help="has peer-requirements.txt installed")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder) / "sample.jsonl"
        write_sample(arguments.corpus, DOCUMENTS, sample)
        flags = [f"--flagfile={HERE.parent}/configs/diabetes_bilstm_crf.flags"]
        flags += [f"--train_file={sample}", f"--dev_file={sample}", "--word2vec_epochs=1"]
        trainer = Trainer(flags, Path(folder))
        trainer.warm_up()
        info = trainer.recipe.info
        sizes = [info.backbone["vocab_size"], info.backbone["hidden_size"], info.head["lstm_units"]]
        command = [arguments.peer_python, str(HERE / "bilstm_peer.py")]
        command += map(str, [*sizes, len(info.labels), info.head["dropout"]])
        ours = theirs = characters = 0.0
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peer:
            assert peer.stdout
            peer.stdout.readline()  # It has loaded, and leaves the cores to us.
            for _ in range(ROUNDS):
                times, batches = zip(*(trainer.step() for _ in range(STEPS_PER_ROUND)))
                ours += sum(times)
                characters += sum(sum(map(sum, batch["unit_mask"])) for batch in batches)
                print(json.dumps(batches), file=peer.stdin, flush=True)
                theirs += float(peer.stdout.readline())

    print(f"{characters:,.0f} characters, {len(info.labels)} labels")
    print(f"Spanwise:                  {characters / ours:7,.0f} characters/s")
    print(f"PyTorch with pytorch-crf:  {characters / theirs:7,.0f} characters/s")
    print(f"ratio:                     {theirs / ours:7.2f}")


if __name__ == "__main__":
    main()
