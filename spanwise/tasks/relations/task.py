"""Relations: the text is encoded once, and a small network scores each likely pair of entities."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, Iterator, Mapping, Sequence

import numpy as np

from spanwise.console import say, warn
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.scoring.calibration import fit_calibration, sigmoid, task_outcomes
from spanwise.settings import HeadConfig, Settings
from spanwise.tasks.calibrated import Calibrated
from spanwise.tasks.relations import candidates, scorer
from spanwise.tasks.relations.clues import CLUES
from spanwise.tasks.relations.pairing import Pairing
from spanwise.tasks.task import Axes, Batch, Lesson, Task, Tensor, UnitScores
from spanwise.text.document import Document, Relation
from spanwise.text.windows import SplitDocument

if TYPE_CHECKING:
    from spanwise.layers.heads import Layers

_FAINTEST = 0.05  # Less likely pairs are neither kept nor calibrated on.
_PAIRS_IN_A_WINDOW = 256  # Unless one head can have more.
_HIGH_LOSS = 0.25  # Of a type's relations, left out.


class Relations(Calibrated, Task):
    """Its state is `links`, `sight` and the scorer's weights."""

    name = "relations"
    labels_go = tr('give records `"relations"` between their entities in JSON Lines, or use brat')
    learns_from_bare_entities = True
    further_arrays = {scorer.TEXT: scorer.TEXT_WIDTH}
    kept_variables = {name: f"relations/{name}" for name in scorer.WEIGHTS}

    def __init__(self, labels: Sequence[str], state: Mapping[str, Any] | None = None) -> None:
        super().__init__(labels, state)
        self._links = [candidates.Link(**each) for each in self.state["links"]]
        self.works_on = tuple(sorted({name for link in self._links for name in link[:2]}))
        self._sight = int(self.state["sight"])
        self._most_pairs = max(_PAIRS_IN_A_WINDOW, candidates.most_pairs_of_a_head(self._links))
        self._allowed = np.array([[n in link.types for n in labels] for link in self._links])
        self._shapes = scorer.weight_shapes(len(self._links), len(labels))
        self._weights = {}
        for name, shape in self._shapes.items():
            if name in self.state or "calibration" in self.state:  # Or it is yet to be trained.
                if isinstance(self.state[name], list):
                    self.state[name] = scorer.pack(self.state[name])
                self._weights[name] = scorer.unpack(self.state[name], shape)
        if min(link.reach for link in self._links) < 0 or not self._allowed.any(axis=1).all():
            raise ValueError("a link can relate nothing")

    @staticmethod
    def answers(document: Document) -> list[list[Any]]:
        return [
            [each.type, *((end.start, end.end, end.type) for end in (each.head, each.tail))]
            for each in document.relations
        ]

    @staticmethod
    def question(document: Document) -> Document:
        return replace(document, relations=())

    @classmethod
    def for_corpus(
        cls, train: Corpus, settings: Settings, listed: Sequence[str], others: Mapping[str, Task]
    ) -> Relations:
        if settings.devices.use_tpu and settings.head.name != "idcnn_crf":
            cause = tr("a model of relations has a BiLSTM, which has no TPU kernel")
            raise InputError(cause, "With --use_tpu, give --head=idcnn_crf.")
        links = candidates.learn_links(train.documents)
        earlier = others.get("earlier")
        if isinstance(earlier, cls):
            links = candidates.joined(links, earlier._links)
        _report_left_out(train, links)
        state = {
            "links": [dict(link._asdict()) for link in links],
            "sight": settings.encoder.max_seq_length // 2,
        }
        return cls(sorted({name for link in links for name in link.types}), state)

    def target_shapes(self, taught: bool) -> dict[str, tuple[int | None, int]]:
        """A pair's `scorer.Inputs`; and for each type 1 or -1, or 0 if its link lacks the type."""
        rows = self._most_pairs
        return {"pairs": (rows, 8 + CLUES), "answers": (rows, len(self.labels))}

    def lessons(self, split: SplitDocument) -> list[Lesson]:
        spans, gold, lessons = split.document.entities, defaultdict(set), []
        for each in split.document.relations:
            gold[each.head, each.tail].add(each.type)
        pairing = Pairing(split.document, split.units, self._links, self._sight)
        for window, pairs, inputs in pairing.by_window(split, self._most_pairs):
            signs = np.full((len(pairs.heads), len(self.labels)), -1)
            for row, (head, tail, _) in enumerate(pairs.listed()):
                types = gold.get((spans[head], spans[tail]))
                if types:
                    signs[row, [name in types for name in self.labels]] = 1
            targets = [np.column_stack(inputs), signs * self._allowed[pairs.links]]
            lessons.append(Lesson(window, [0] * len(window.units), targets))
        return lessons

    def keyed_axes(self) -> dict[str, Axes]:
        kinds = [(*link[:2], head_first) for link in self._links for head_first in (False, True)]
        axes = super().keyed_axes()
        for judge in scorer.JUDGES:
            axes[self.kept_variables[f"{judge}_kinds"]] = (kinds, None)
            axes[self.kept_variables[f"{judge}_output"]] = (None, self.labels)
        return axes

    def layers(self, head: HeadConfig) -> Layers | None:
        """A head with no layers gets a BiLSTM, without which word2vec would have no context."""
        from spanwise.layers.heads import HEADS

        return HEADS[head.name].layers or HEADS["bilstm_crf"].layers

    def loss(self, batch: Batch, head: HeadConfig) -> Tensor:
        from spanwise.tasks.relations.loss import loss_by_piece

        return loss_by_piece(batch, self._shapes)

    def annotate(self, scored: Sequence[UnitScores], lowest: Mapping[str, float]) -> list[Document]:
        documents = []
        for each in scored:
            given = set(each.document.relations)
            found = [
                relation
                for relation in self._likely(each)
                if (relation.score or 0.0) >= lowest.get(relation.type, 0.0)
                and relation not in given
            ]
            documents.append(replace(each.document, relations=(*each.document.relations, *found)))
        return documents

    def _likely(self, scored: UnitScores) -> Iterator[Relation]:
        document, units, arrays = scored
        spans = document.entities
        if len(spans) < 2:
            return
        for pairs, inputs in Pairing(document, units, self._links, self._sight).whole():
            odds = scorer.log_odds(self._weights, arrays, inputs).astype(float)
            chances = sigmoid(odds) * self._allowed[pairs.links]
            rows, columns = np.nonzero(chances >= _FAINTEST)
            kept = zip(pairs.take(rows).listed(), columns, chances[rows, columns].tolist())
            for (head, tail, _), column, chance in kept:
                score = self._calibration.apply(chance)
                yield Relation(spans[head], spans[tail], self.labels[column], score)

    def calibrate(
        self, gold: Sequence[Document], predicted: Sequence[Document], settings: Settings
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        outcomes = task_outcomes(self.name, gold, predicted)
        calibration = fit_calibration(outcomes)
        # A relation raises the expected F1 only if its chance of being right is over F1 / 2.
        right = np.cumsum([is_right for *_, is_right in sorted(outcomes, key=lambda o: -o[1])])
        wanted = sum(len(set(each.relations)) for each in gold)
        best_f1 = np.max(2 * right / (np.arange(len(right)) + 1 + wanted), initial=0)
        lowest = round(float(best_f1) / 2, 4)
        kept = [
            replace(
                each,
                relations=tuple(
                    r for r in each.relations if calibration.apply(r.score or 0.0) >= lowest
                ),
            )
            for each in predicted
        ]
        return {"calibration": asdict(calibration), "min_score": lowest}, kept


def _report_left_out(train: Corpus, links: Sequence[candidates.Link]) -> None:
    gold = Counter(r.type for each in train.documents for r in set(each.relations))
    kept = Counter(
        r.type for each in train.documents for r in candidates.weighed_relations(each, links)
    )
    if not kept:
        raise InputError(
            "no relation here joins two different entities that are near each other",
            "Check each relation's head and tail. docs/facts.md says which pairs are weighed.",
            train.path,
        )
    total, lost = sum(gold.values()), sum((gold - kept).values())
    say(
        "Weighing {} pair(s) of entity types, at most "
        "{:,} characters apart. That leaves out {:,} of the "
        "{:,} training relations ({:.1%}); such relations count as missed.",
        len(links),
        max(link.reach for link in links),
        lost,
        total,
        lost / total,
    )
    for name, count in sorted((gold - kept).items()):
        if count > _HIGH_LOSS * gold[name]:
            warn(
                "{:,} of the {:,} {} relations are left out: their ends are "
                "far apart, or of types that are seldom related.",
                count,
                gold[name],
                name,
            )
