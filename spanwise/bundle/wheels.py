"""This very Spanwise as a wheel, and the wheels that it needs on the target."""

from __future__ import annotations

import csv
import email
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Iterable, NamedTuple, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from spanwise import __version__
from spanwise.bundle.target import Target
from spanwise.errors import RunError, tr

_PACKAGE = Path(__file__).resolve().parents[1]
_ADDED_BY_INSTALLING = re.compile(r"^\.\./|\.pyc$|-info/(INSTALLER|REQUESTED|direct_url\.json)$")


class _Wheel(NamedTuple):
    path: Path
    version: str
    requires: list[str]


def write_own_wheel(folder: Path) -> None:
    """No index has Spanwise. A checkout is built, and an installed copy is packed up again."""
    if not (_PACKAGE / "_recipe").is_dir():
        _pip(
            tr("build Spanwise"),
            "wheel",
            "--no-deps",
            f"--wheel-dir={folder}",
            str(_PACKAGE.parent),
        )
        return
    site, release = _PACKAGE.parent, f"spanwise-{__version__}"
    record = f"{release}.dist-info/RECORD"
    lines = (site / record).read_text(encoding="utf-8").splitlines()
    rows = zip((row[0] for row in csv.reader(lines)), lines)
    kept = {name: line for name, line in rows if not _ADDED_BY_INSTALLING.search(name)}
    with zipfile.ZipFile(folder / f"{release}-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as file:
        for name in kept:
            content = "\n".join(kept.values()) if name == record else (site / name).read_bytes()
            file.writestr(name, content)


def add_needed_wheels(folder: Path, requirements: Sequence[Requirement], target: Target) -> None:
    """Downloads whatever `requirements` need besides the wheels that `folder` has.

    pip judges a requirement's conditions by the Python that runs it, whatever its target. So they
    are judged here, and pip is asked again, with no conditions, for whatever it has left out.
    """
    own = _read_wheels(folder)
    asked: set[str] = set()
    with tempfile.TemporaryDirectory() as scratch:
        wheels = own
        while True:
            used, unmet = _follow(requirements, wheels, target)
            if not unmet:
                break
            if unmet <= asked:
                raise RunError("pip did not provide {}.", ", ".join(sorted(unmet)))
            asked |= unmet
            into = Path(scratch, str(len(asked)))
            options = ["--only-binary=:all:", f"--dest={into}", *target.pip_options()]
            _pip(tr("find every wheel for the target"), "download", *options, *sorted(asked))
            wheels = {**_read_wheels(into), **own}
        for name in used - set(own):
            shutil.copyfile(wheels[name].path, folder / wheels[name].path.name)


def _follow(
    roots: Iterable[Requirement], wheels: dict[str, _Wheel], target: Target
) -> tuple[set[str], set[str]]:
    """The names of the wheels that the target needs, and the requirements that none meets."""
    waiting, followed, unmet = [(each, "") for each in roots], set(), set()
    for each, extra in waiting:
        if each.marker and not each.marker.evaluate({**target.markers(), "extra": extra}):
            continue
        name = canonicalize_name(each.name)
        if name not in wheels or not each.specifier.contains(wheels[name].version, True):
            unmet.add(str(each).partition(";")[0].strip())
            continue
        for own_extra in {"", *each.extras}:
            if (name, own_extra) not in followed:
                followed.add((name, own_extra))
                waiting += [(Requirement(text), own_extra) for text in wheels[name].requires]
    return {name for name, _ in followed}, unmet


def _read_wheels(folder: Path) -> dict[str, _Wheel]:
    wheels: dict[str, _Wheel] = {}
    for path in folder.glob("*.whl"):
        with zipfile.ZipFile(path) as file:
            name = next(filter(re.compile(r"[^/]+\.dist-info/METADATA").fullmatch, file.namelist()))
            facts = email.message_from_string(file.read(name).decode())
        wheel = _Wheel(path, facts["Version"], facts.get_all("Requires-Dist", []))
        wheels[canonicalize_name(facts["Name"])] = wheel
    return wheels


def _pip(purpose: str, *arguments: str) -> None:
    """With the user's own index, proxy and certificates."""
    command = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode:
        raise RunError(
            "pip could not {}; see above. Check the network or PIP_INDEX_URL, and that "
            "the package which it names has a wheel for this --python and --platform.",
            purpose,
        )
