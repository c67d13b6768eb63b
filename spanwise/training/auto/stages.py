"""Runs each stage from a flag file within its time, and remembers how far the run has got."""

from __future__ import annotations

import shutil
import time
from typing import Any, Mapping

from spanwise.console import say
from spanwise.errors import InputError, tr
from spanwise.files import write_json, write_text
from spanwise.settings import only_for
from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import RunFolder
from spanwise.training.auto.rules import QUICK, STAGES, WORD2VEC, Case, choices
from spanwise.training.deadline import TooSlow
from spanwise.training.process import as_flags, run_recipe

TEXT = "text"  # Among the shares: of the text that a teacher would ideally read.
FOLDER, FLAG_FILE, JOURNAL = "stages", "auto.flags", "auto.json"
_TRIALS = 3
_LEAST_MINUTES = 2.5  # To load a model, try its speed, and export it.
_LEAST_CUT = 0.1  # Of a quick stage whose setting up takes all of its time.
_RUNNING = {"eval_batch_size": 32, "predict_batch_size": 32, "keep_checkpoint_max": 1}


class Stages:
    """The `shares` are all that timings decide, so a run that is given them repeats another."""

    def __init__(
        self, run: RunFolder, given: Mapping[str, str], minutes: float, shares: Mapping[str, float]
    ) -> None:
        """`given` holds the line of each flag that the user gave, and that a stage may take."""
        self.folder, self._run = run.path.absolute() / FOLDER, run
        self._given, self._minutes, self._fixed = given, minutes, shares
        journal = run.read_json(run.path / JOURNAL) if (run.path / JOURNAL).exists() else {}
        self.shares: dict[str, float] = {**shares, **journal.get("shares", {})}
        self._finished: list[str] = journal.get("finished", [])
        self._tried: dict[str, Any] = journal.get("tried", {})
        self._started: float = time.monotonic() - journal.get("seconds", 0.0)

    @property
    def minutes_used(self) -> float:
        return (time.monotonic() - self._started) / 60

    @property
    def minutes_left(self) -> float:
        return self._minutes - self.minutes_used

    def is_due(self, stage: str, minutes: float) -> bool:
        """Whether it is still to be trained. If it is to begin, it needs a few `minutes`."""
        if stage not in (*self.shares, QUICK) and minutes < _LEAST_MINUTES:
            self._skip(stage)
        return stage not in self._finished and self.shares.get(stage) != 0

    def _skip(self, stage: str) -> None:
        say("== There is no time for the {} stage. A larger --time_budget gives it some.", stage)
        self.shares[stage] = 0

    def record(self, name: str, f1: float) -> None:
        """A model that was tried, with the time at which the run first had it."""
        self._tried.setdefault(name, {"f1": f1, "seconds": round(60 * self.minutes_used)})

    def decide(self, name: str, share: float) -> float:
        """Unless it was decided before."""
        self.shares.setdefault(name, round(share, 4))
        self.save()
        return self.shares[name]

    def train(self, case: Case, minutes: float, inputs: Mapping[str, Any]) -> ModelFolder | None:
        """None if there is no time for it. `inputs` are flags that name earlier stages' files."""
        stage, run = case.stage, RunFolder(self.folder / case.stage)
        ends = self.minutes_used + minutes
        for trials_left in reversed(range(_TRIALS)):
            if not self.is_due(stage, minutes):
                break
            case = case._replace(share=self.shares.setdefault(stage, 1.0))
            if not case.is_worthwhile:
                self._skip(stage)
                break
            # Setting up may take all of the time, and the first model must be usable even then.
            is_last_try = not trials_left or (stage == QUICK and case.share < 1)
            is_timed = not is_last_try and stage not in self._fixed
            try:
                self._train(
                    case, run, max(ends - self.minutes_used, 0.1) if is_timed else 0, inputs
                )
                self._finished.append(stage)
            except TooSlow as error:
                say("== This stage has time for {:.0%} of that, so it starts again.", error.share)
                cut = max(error.share, _LEAST_CUT if stage == QUICK else 0)
                self.shares[stage] = round(case.share * cut, 4) or 1e-4
        self.save()
        if stage not in self._finished:
            return None
        # Three times the model's size, and the stage will not resume again.
        shutil.rmtree(run.checkpoints, ignore_errors=True)
        shutil.rmtree(run.teacher_scores, ignore_errors=True)
        return ModelFolder.open(run.model)

    def save(self, **results: Any) -> None:
        state = {"seconds": round(60 * self.minutes_used), "finished": self._finished}
        write_json(
            self._run.path / JOURNAL,
            {**state, "shares": self.shares, "tried": self._tried, **results},
        )
        shares = ",".join(f"{name}={share}" for name, share in self.shares.items())
        lines = [
            f"# Repeats this run, whatever time that takes. {FOLDER}/ has each stage's own flags.",
            "--auto",
            f"--auto_shares={shares}",
            *self._given.values(),
        ]
        write_text(self._run.path / FLAG_FILE, "\n".join(lines) + "\n")

    def _train(self, case: Case, run: RunFolder, minutes: float, inputs: Mapping[str, Any]) -> None:
        foreign = only_for("transformers" if case.stage in WORD2VEC else "word2vec")
        given = {name: line for name, line in self._given.items() if name not in foreign}
        chosen = [
            (" ".join(as_flags({n: v for n, v in flags.items() if n not in given})), reason)
            for flags, reason in choices(case)
        ]
        limit = tr(", and this stage may take {:.0f}", minutes) if minutes else ""
        say("== The {} stage. {:.0f} minutes are left{}.", case.stage, self.minutes_left, limit)
        lines = []
        for flags, reason in filter(lambda pair: pair[0], chosen):
            say(f"   {flags}\n      " + reason)
            lines += [f"# {reason}", *flags.split()]
        lines += ["# As given.", *(line for name, line in given.items() if name not in inputs)]
        running = {name: value for name, value in _RUNNING.items() if name not in given}
        lines += ["# For this run.", *as_flags({**running, **inputs, "output_dir": run.path})]
        file = self.folder / f"{case.stage}.flags"
        write_text(file, "\n".join(lines) + "\n")
        self.save()
        run_recipe([f"--flagfile={file}", "--do_train", f"--max_minutes={minutes:.2f}"], {})


def parse_shares(items: tuple[str, ...] | None) -> dict[str, float]:
    try:
        shares = {name: float(share) for name, share in (each.split("=") for each in items or ())}
    except ValueError:
        shares = {"": 0}
    if not all(name in (*STAGES, TEXT) and 0 <= share <= 10 for name, share in shares.items()):
        advice = tr("Copy it from a run's {}, or leave it out.", FLAG_FILE)
        raise InputError("--auto_shares is not a list such as quick=1,full=0.8", advice)
    return shares
