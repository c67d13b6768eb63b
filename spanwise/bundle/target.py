"""The Python and the platform that a bundle's wheels must suit."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass

from spanwise.errors import InputError, tr

THIS_PYTHON = "{}.{}".format(*sys.version_info)
_OLDEST_MINOR, _OLDEST_GLIBC = 7, 5
_PLATFORM = re.compile(r"manylinux_2_(\d+)_(x86_64|aarch64)")
_OLD_NAMES = {5: "manylinux1", 12: "manylinux2010", 17: "manylinux2014"}  # By glibc 2.N.


@dataclass(frozen=True)
class Target:
    python: str = THIS_PYTHON
    platform: str | None = None  # This machine's, if None.

    def __post_init__(self) -> None:
        version = re.fullmatch(r"3\.(\d+)", self.python)
        if not version or int(version[1]) < _OLDEST_MINOR:
            advice = tr(
                "Give the first two numbers of a Python from 3.{} on, as in 3.11.", _OLDEST_MINOR
            )
            raise InputError(tr("--python is {}", self.python), advice)
        if self.platform is not None and not _PLATFORM.fullmatch(self.platform):
            raise InputError(
                tr("--platform is {}", self.platform),
                "Write it as manylinux_2_28_x86_64, with the glibc that `ldd --version` shows on "
                "the other machine, and x86_64 or aarch64.",
            )

    def pip_options(self) -> list[str]:
        """pip takes a platform literally, so each older glibc is named too."""
        options = [] if self.python == THIS_PYTHON else [f"--python-version={self.python}"]
        stated = _PLATFORM.fullmatch(self.platform or "")
        if stated:
            for glibc in range(int(stated[1]), _OLDEST_GLIBC - 1, -1):
                names = filter(None, [f"manylinux_2_{glibc}", _OLD_NAMES.get(glibc)])
                options += [f"--platform={name}_{stated[2]}" for name in names]
        return options

    def markers(self) -> dict[str, str]:
        """The values, for a requirement's conditions, that may differ from this machine's."""
        values: dict[str, str] = {}
        if self.python != THIS_PYTHON:
            values.update(python_version=self.python, python_full_version=f"{self.python}.0")
        stated = _PLATFORM.fullmatch(self.platform or "")
        if stated:
            values.update(os_name="posix", sys_platform="linux", platform_system="Linux")
            values.update(platform_machine=stated[2])
        return values
