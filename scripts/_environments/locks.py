"""Where each environment's locks are, and what they pin."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from _environments.common import ROOT

REQUIREMENTS = ROOT / "requirements"


@dataclass(frozen=True)
class Target:
    """`platform` is conda's name for it, such as `linux-64`."""

    name: str
    platform: str
    cuda: bool = False

    @property
    def folder_name(self) -> str:
        return f"{self.name}-cuda" if self.cuda else self.name

    def lock_file(self, installer: str) -> Path:
        """`installer` is `conda` or `pip`. A CUDA lock holds only what it adds to the plain one."""
        suffix = "-cuda" if self.cuda else ""
        return REQUIREMENTS / self.name / f"{self.platform}{suffix}.{installer}.txt"

    def pins(self, installer: str) -> list[str]:
        plain = read_pins(Target(self.name, self.platform).lock_file(installer))
        added = self.lock_file(installer)
        return plain + read_pins(added) if self.cuda and added.exists() else plain


def read_pins(path: Path) -> list[str]:
    lines = (line.strip() for line in path.read_text(encoding="utf-8").splitlines())
    return [line for line in lines if line and not line.startswith("#")]
