"""Python and CUDA 10.0 from conda-forge, through py-rattler.

Its own locks name a host. Our pins, `platform/name-version-build.conda sha256`, suit any mirror.
"""

from __future__ import annotations

import asyncio
import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from _environments.tools import CACHE, load

_SETTINGS = "~/.mambarc ~/.condarc ~/.conda/.condarc ~/.config/conda/.condarc /etc/conda/.condarc"


def channel() -> str:
    """The mirror of conda-forge that conda's settings name. py-rattler reads none of them."""
    alias = os.getenv("CONDA_CHANNEL_ALIAS") or os.getenv("MAMBA_CHANNEL_ALIAS")
    yaml, urls = load("yaml"), _mirrors({"channel_alias": alias})
    for name in map(os.path.expanduser, [os.getenv("CONDARC", ""), *_SETTINGS.split()]):
        if not urls and os.path.isfile(name) and os.access(name, os.R_OK):
            with open(name, "rb") as file:
                urls = _mirrors(yaml.safe_load(file) or {})
    return os.path.expandvars(urls[0]).rstrip("/") if urls else "conda-forge"


def _mirrors(settings: dict[str, Any]) -> list[str]:
    mirrored, custom = (settings.get(f"{kind}_channels") or {} for kind in ("mirrored", "custom"))
    bases = filter(None, [custom.get("conda-forge"), settings.get("channel_alias")])
    listed = [url for url in settings.get("channels") or [] if re.search("/conda-forge/?$", url)]
    below = [f"{base.rstrip('/')}/conda-forge" for base in bases]
    return [*mirrored.get("conda-forge", []), *below, *listed]


@contextmanager
def library() -> Iterator[Any]:
    rattler = load("rattler")
    try:
        yield rattler
    except Exception as error:  # Its errors share no base class.
        cause = re.sub(r"://[^/\s]*@", "://", str(error).strip())  # A mirror's password.
        sys.exit(
            f"error: could not use conda-forge ({cause}). Check the network and the free disk "
            "space, or name a mirror in CONDA_CHANNEL_ALIAS, then repeat the command."
        )


def install(pins: list[str], prefix: Path) -> None:
    with library() as rattler:
        url, records = rattler.Channel(channel()).base_url.rstrip("/"), []
        for path, digest in map(str.split, pins):
            subdir, file = path.split("/")
            parts = re.sub(r"\.(conda|tar\.bz2)$", "", file).rsplit("-", 2)
            package = rattler.PackageRecord(*parts, 0, subdir, sha256=bytes.fromhex(digest))
            records.append(rattler.RepoDataRecord(package, file, f"{url}/{path}", url))
        asyncio.run(rattler.install(records, prefix, CACHE / "conda", show_progress=False))
