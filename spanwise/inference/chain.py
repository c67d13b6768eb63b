"""A chain's description. It pickles, knows every file that it reads, and loads its steps."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Iterable, NamedTuple, Union

from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions
from spanwise.inference.model import load_model
from spanwise.steps import Step
from spanwise.store.model_folder import MANIFEST, ModelFolder
from spanwise.text.rules import LINE_BREAK_RULES

StepName = Union[str, "os.PathLike[str]"]

# By how each is named. It is made of its FILE, which is empty where brackets let it be left out.
# Only those of a chain are imported: their patterns and dictionaries are slow to load.
RULES = {
    "terms:FILE": "terms.TermStep",
    "patterns:FILE": "patterns.PatternStep",
    "llm:FILE": "llm.step.LanguageModelStep",
    "codes:FILE": "codes.step.CodeStep",
    "rules:status[:FILE]": "status.step.StatusStep",
    "rules:values": "values.step.ValueStep",
    "rules:dates[:KEY]": "dates.step.DateStep",
    "rules:identifiers": "identifiers.step.IdentifierStep",
}


class Rule(NamedTuple):
    """A step that needs no training, as its name gives it."""

    kind: str  # Its class, under `spanwise.rules`.
    argument: str

    @property
    def file(self) -> str:
        """Empty if it has none. Entity types may follow it in the argument."""
        if self.kind == RULES["rules:dates[:KEY]"]:
            return ""
        is_whole = Path(self.argument).expanduser().exists()
        return self.argument if is_whole else self.argument.rpartition(":")[0]

    def files(self) -> list[Path]:
        """Its own, and then any that its own names."""
        files = [Path(self.file).expanduser()] if self.file else []
        if files and self.kind == RULES["llm:FILE"]:
            from spanwise.rules.llm.settings import examples_of, read_settings

            files += examples_of(files[0], read_settings(files[0], ReadOptions()))
        return files


@dataclass(frozen=True)
class Chain:
    """All that decides what is found in a note. `Tagger.load` documents the fields."""

    steps: tuple[StepName, ...]
    backend: str | None = None
    batch_size: int = 32
    line_breaks: str | None = None
    guess_codes: bool = False
    encoding: str | None = None
    strict: bool = False
    date_order: str | None = None

    @classmethod
    def of(cls, first: StepName, then: Iterable[StepName] = (), **settings: Any) -> Chain:
        return cls((first, *([then] if isinstance(then, (str, os.PathLike)) else then)), **settings)

    def load_steps(self) -> list[Step]:
        if self.line_breaks not in (None, *LINE_BREAK_RULES):
            raise InputError(tr("line_breaks is {!r}", self.line_breaks), "Give `end` or `ignore`.")
        steps = list(map(self._load, self.steps))
        if any(getattr(step, "is_sheet", False) for step in steps):
            from spanwise.rules.codes.step import hold_sheets_to_lists

            hold_sheets_to_lists(steps)
        return steps

    def files(self) -> list[Path]:
        """Of a run folder, only the model's."""
        files = []
        for name in self.steps:
            rule = rule_of(name)
            if rule is None:
                model = ModelFolder.open(name)
                files += [model.path / file for file in (MANIFEST, *model.files)]
            else:
                files += rule.files()
        return files

    def _load(self, name: StepName) -> Step:
        rule, rules = rule_of(name), {"line_breaks": self.line_breaks} if self.line_breaks else {}
        if rule is None:
            return load_model(name, self.backend, self.batch_size, **rules)
        options = ReadOptions(
            strict=self.strict, encoding=self.encoding, date_order=self.date_order
        )
        module, _, kind = f"spanwise.rules.{rule.kind}".rpartition(".")
        step: Step = getattr(import_module(module), kind)(rule.argument, options, **rules)
        return step


def rule_of(name: StepName) -> Rule | None:
    """None for a model."""
    if not (isinstance(name, str) and re.match("[a-z]{2,}:", name)) or Path(name).is_dir():
        return None
    for usage, kind in RULES.items():
        pattern = usage.replace("[", "(?:").replace("]", ")?")
        found = re.fullmatch(re.sub("FILE|KEY", "(.+)", pattern), name)
        if found:
            return Rule(kind, "".join(found.groups("")))
    raise InputError(
        tr("there is no step {!r}", name), tr("Give a model folder, or {}.", ", ".join(RULES))
    )
