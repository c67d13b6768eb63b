"""Each task's scores, the kinds of error behind them, and their tables."""

from spanwise.scoring.counts import Counts
from spanwise.scoring.scores import Scores, score_documents, score_task
from spanwise.scoring.seen import SeenIndex, seen_index
from spanwise.scoring.tables import print_scores

__all__ = [
    "Counts",
    "Scores",
    "SeenIndex",
    "print_scores",
    "score_documents",
    "score_task",
    "seen_index",
]
