"""Run folders as training leaves them, but with predictions that each test chooses."""

import dataclasses
import random

import pytest

from spanwise import Document, Span
from spanwise.files import write_json
from spanwise.formats import write_corpus
from spanwise.scoring import seen_index
from spanwise.store.model_folder import ModelInfo, replacing_model
from spanwise.store.run_folder import Evaluation, RunFolder
from spanwise.text.schemes import TagStyle

MARKUP = "😀</script><img src=x>"
ODD_TYPE = "<i>$症状$"
ENTITIES = (Span(0, 2, "部位"), Span(2, 4, ODD_TYPE))
GOLD = [Document(f"左膝疼痛{MARKUP if n < 4 else ''}第{n}天", ENTITIES, str(n)) for n in range(120)]
MISTAKES = [
    [Span(0, 1, "部位"), ENTITIES[1]],
    [ENTITIES[0], Span(2, 4, "部位")],
    [ENTITIES[0]],
]


def with_mistakes(gold, mistakes, seed):
    wrong = [0, 1, 2, *random.Random(seed).sample(range(3, len(gold)), mistakes - 3)]
    predicted = list(gold)
    for number, index in enumerate(wrong):
        predicted[index] = gold[index].with_entities(MISTAKES[number % 3])
    return [
        each.with_entities(dataclasses.replace(span, score=0.95) for span in each.entities)
        for each in predicted
    ]


@pytest.fixture
def make_run(tmp_path):
    def make(
        name,
        seed=1,
        mistakes=12,
        gold=GOLD,
        epochs_done=3,
        settings=(),
        types=None,
        task="entities",
        predicted=None,
    ):
        run = RunFolder(tmp_path / "runs" / name)
        types = types or ["部位", ODD_TYPE]
        info = ModelInfo(
            labels=[f"{role}-{each}" for each in types for role in "BI"]
            + ["O", "[CLS]", "[SEP]", "[Padding]"],
            tag_style=TagStyle(),
            units="char",
            max_seq_length=128,
            do_lower_case=False,
            backbone={"model_type": "word2vec", "hidden_size": 8},
            head={"name": "crf", "dropout": 0.1},
            step=20,
            task=task,
        )
        own = {"backbone": info.backbone, "head": info.head, "num_train_epochs": 3, "seed": seed}
        run.claim({**own, **dict(settings)}, {"corpus_digest": "c", "flags": {}})
        with replacing_model(run.model, info):
            pass
        scores = [dict.fromkeys(("precision", "recall", "f1"), n / 4) for n in range(4)]
        epochs = range(1, epochs_done + 1)
        run.write_history([Evaluation(10 * n, n, 1.0, 0.1, "dev", scores[n]) for n in epochs])
        write_json(run.seen_index, seen_index(gold[60:]))
        predicted = predicted or with_mistakes(gold, mistakes, seed)
        write_corpus(gold, run.predictions / "gold.jsonl", "jsonl")
        write_corpus(predicted, run.predictions / "predictions.jsonl", "jsonl")
        write_json(run.predictions / "results.json", {"global_step": 20})
        return run.path

    make.gold, make.markup, make.odd_type = GOLD, MARKUP, ODD_TYPE
    return make
