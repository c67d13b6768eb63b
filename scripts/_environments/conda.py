"""Python and CUDA 10.0 from conda-forge, through py-rattler.

A pin reads `platform/name-version-build.conda sha256`, so installing needs no solver and no index.
"""

from __future__ import annotations

import asyncio
import importlib
import re
import sys
from pathlib import Path
from typing import Any, Coroutine, Sequence

from _environments import mirrors, tools
from _environments.common import CACHE, SetupError, exclusively

# The oldest systems that a lock must suit.
_SYSTEMS = {
    "linux": {"__unix": "0", "__linux": "3.10", "__glibc": "2.17"},
    "osx": {"__unix": "0", "__osx": "12.0"},
}


def install(pins: Sequence[str], prefix: Path) -> None:
    rattler = _rattler()
    channel = rattler.Channel(mirrors.channel()).base_url
    records = [_record(pin, channel) for pin in pins]
    packages = CACHE / "conda"
    with exclusively(packages):
        installing = rattler.install(records, prefix, cache_dir=packages, show_progress=False)
        _finish(installing, f"could not install into {prefix}")


def solve(specs: Sequence[str], platform: str) -> list[str]:
    rattler = _rattler()
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), "0")
        for name, version in _SYSTEMS[platform.split("-")[0]].items()
    ]
    solving = rattler.solve(
        [mirrors.channel()],
        specs,
        gateway=rattler.Gateway(cache_dir=CACHE / "conda-index"),
        platforms=[platform, "noarch"],
        virtual_packages=system,
    )
    records = _finish(solving, f"could not find {', '.join(specs)} for {platform}")
    return sorted(f"{each.subdir}/{each.file_name} {each.sha256.hex()}" for each in records)


def _finish(work: Coroutine[Any, Any, Any], failure: str) -> Any:
    try:
        return asyncio.run(work)
    except Exception as error:  # rattler's errors share no base class.
        cause = re.sub(r"://[^/\s]*@", "://", str(error).strip())  # A mirror's password.
        raise SetupError(
            f"{failure} from conda-forge ({cause}). Check the network and the free disk space, "
            "or name a mirror in CONDA_CHANNEL_ALIAS, then repeat the command."
        ) from error


def _record(pin: str, channel: str) -> Any:
    rattler = _rattler()
    path, digest = pin.split()
    subdir, file_name = path.split("/")
    name, version, build = re.sub(r"\.(conda|tar\.bz2)$", "", file_name).rsplit("-", 2)
    package = rattler.PackageRecord(name, version, build, 0, subdir, sha256=bytes.fromhex(digest))
    return rattler.RepoDataRecord(package, file_name, f"{channel.rstrip('/')}/{path}", channel)


def _rattler() -> Any:
    if "rattler" not in sys.modules:
        sys.path.insert(0, str(tools.fetch(tools.RATTLER)))
    return importlib.import_module("rattler")
