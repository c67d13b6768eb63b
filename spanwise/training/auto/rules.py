"""The table that turns a survey into each stage's flags. A later row overrides an earlier one."""

from __future__ import annotations

import math
from typing import Any, Callable, Iterator, Mapping, NamedTuple

from spanwise.errors import tr
from spanwise.training.auto.survey import Survey

# word2vec in minutes; a transformer, or else word2vec for longer; and two models that those teach.
QUICK, FULL, LONG, STUDENT, SHALLOW = STAGES = ("quick", "full", "long", "student", "shallow")
WORD2VEC, TRANSFORMERS, TAUGHT = (QUICK, LONG, STUDENT), (FULL, SHALLOW), (STUDENT, SHALLOW)
ENCODERS = {
    "Chinese": "google-bert/bert-base-chinese",
    "English": "FacebookAI/roberta-base",
    "another language": "FacebookAI/xlm-roberta-base",
}
MOST_TAUGHT = 1_000_000  # Units that a teacher reads. Its scores of them stay in memory.
SHALLOW_LAYERS = 5
_MANY_TYPES = 50
_FROZEN_COST = 0.6  # Of a step that trains the last 4 layers of 12, against one that trains 11.


class Case(NamedTuple):
    """A stage, with the shares of its ideal work and of its ideal text that there is time for."""

    stage: str
    data: Survey
    share: float = 1.0
    text_share: float = 1.0

    @property
    def batch(self) -> int:
        """Windows that hold about as many units as suit the encoder."""
        units, most = (850, 16) if self.stage in TRANSFORMERS else (1600, 32)
        return _within(4, round(units * self.data.windows / self.data.size), most)

    @property
    def unlabelled(self) -> int:
        """Units."""
        return min(self.data.unlabelled, round(MOST_TAUGHT * self.text_share))

    @property
    def copies(self) -> int:
        """Of the training set, with swapped mentions. With no teacher, they lower the F1."""
        is_useful = self.stage in TAUGHT and not self.data.is_taught  # Or they are swapped already.
        room = round(MOST_TAUGHT * self.text_share) - self.unlabelled
        return _within(0, room // self.data.size - 1, 4) if is_useful else 0

    @property
    def passes(self) -> float:
        """Over all of the stage's text, if every layer is trained."""
        size = self.data.size * (1 + self.copies) + self.unlabelled * (self.stage in TAUGHT)
        steps = math.ceil(self.data.windows * size / self.data.size / self.batch)
        wanted, least, most = {
            QUICK: (900, 2, 12),
            LONG: (3000, 10, 20),
            STUDENT: (3000, 4, 12),
            FULL: (550 if self.data.language == "Chinese" else 1100, 2, 10),  # At half the rate.
            SHALLOW: (1200, 2, 6),
        }[self.stage]
        if self.data.is_taught and self.stage not in TAUGHT:  # More would learn its mistakes.
            wanted, least, most = (350, 2, 3 if self.stage == FULL else 6)
        return self.share * _within(least, round(wanted / steps), most)

    @property
    def is_hurried(self) -> bool:
        return self.stage == FULL and self.passes < 2

    @property
    def epochs(self) -> float:
        return max(round(self.passes / (_FROZEN_COST if self.is_hurried else 1), 2), 0.01)

    @property
    def is_worthwhile(self) -> bool:
        """word2vec comes close to a transformer on much data, and reads it 20 times as often."""
        least = {QUICK: 0, FULL: 1 if self.data.size < 500_000 else 2, LONG: 2}
        return self.passes >= least.get(self.stage, 0.5)


class Rule(NamedTuple):
    stages: tuple[str, ...]
    flags: Callable[[Case], Mapping[str, Any]]
    reason: str  # With the case as `c`.
    holds: Callable[[Case], object] = bool


RULES = (
    Rule(
        WORD2VEC,
        lambda c: {"backbone": "word2vec", "bigrams": True, "word2vec_epochs": 5},
        tr("word2vec needs no download, and is the fastest encoder to train and to run."),
    ),
    Rule(
        (LONG,),
        lambda c: {"lstm_units": 200, "dropout": 0.4},
        tr("There is time for a larger model."),
    ),
    Rule(
        (FULL,),
        lambda c: {"init_checkpoint": ENCODERS[c.data.language]},
        tr("The text is in {c.data.language}."),
    ),
    Rule(
        (SHALLOW,),
        lambda c: {"num_layers": SHALLOW_LAYERS},
        tr("So few of the transformer's layers tag over twice as fast as BERT-base."),
    ),
    Rule(
        STAGES,
        lambda c: {"head": "span"},
        tr("The span head is as good as a CRF, and can also learn entities that nest."),
        lambda c: c.data.nested or c.data.types <= _MANY_TYPES,
    ),
    Rule(
        STAGES,
        lambda c: {"head": "bilstm_crf" if c.stage in WORD2VEC else "crf", "drop_doubtful": True},
        tr("Nothing nests, and the span head's memory would grow with the {c.data.types} types."),
        lambda c: not c.data.nested and c.data.types > _MANY_TYPES,
    ),
    Rule(
        STAGES,
        lambda c: {"max_seq_length": 256 if c.data.longest > 60 else 128},
        tr("Nearly all entities are within {c.data.longest} units, and short windows learn best."),
    ),
    Rule(
        TRANSFORMERS,
        lambda c: {"bfloat16": True, "max_batch_pieces": 640},
        tr("This CPU multiplies bfloat16 faster than float32."),
        lambda c: c.data.bfloat16,
    ),
    Rule(
        TRANSFORMERS,
        lambda c: {"freeze_layers": 8 if c.is_hurried else 1},
        tr("On a CPU, the lowest layers cost more time to train than they are worth."),
        lambda c: c.is_hurried or not c.data.gpu,
    ),
    Rule(
        STAGES,
        lambda c: {"merge_repeats": True},
        tr("Equal windows, which notes from a template have, need to be run only once."),
        lambda c: not c.data.is_taught,  # There the true notes repeat, for weight.
    ),
    Rule(
        STAGES,
        lambda c: {"swap_mentions": c.copies},
        tr("Copies with swapped mentions teach it to find mentions that it has not seen."),
        lambda c: c.copies,
    ),
    Rule(
        WORD2VEC,
        lambda c: {"head_learning_rate": 1e-2, **({} if c.stage == LONG else {"dropout": 0.2})},
        tr("A model that starts from nothing takes a high rate."),
    ),
    Rule(
        TRANSFORMERS,
        lambda c: {
            "learning_rate": (15 if c.is_hurried or c.stage == SHALLOW else 10)
            / (1e5 if c.data.language == "Chinese" else 2e5),
            "head_learning_rate": 2e-3 if c.data.language != "Chinese" else 4e-3,
        },
        tr("These rates suit the encoder, and how many of its layers are trained."),
    ),
    Rule(
        STAGES,
        lambda c: {"train_batch_size": c.batch, "num_train_epochs": c.epochs},
        tr(
            "This suits about {c.data.windows:,} windows. There is time for {c.share:.0%} of the "
            "epochs that would be best."
        ),
    ),
)


def choices(case: Case) -> Iterator[tuple[Mapping[str, Any], str]]:
    for rule in RULES:
        if case.stage in rule.stages and rule.holds(case):
            yield rule.flags(case), rule.reason.format(c=case)


def _within(least: int, value: int, most: int) -> int:
    return max(least, min(value, most))
