"""Where the user's conda settings say that conda-forge is."""

from __future__ import annotations

import os
import re
from pathlib import Path

CHANNEL = "conda-forge"

_SETTINGS = (
    "~/.mambarc",
    "~/.condarc",
    "~/.conda/.condarc",
    "~/.config/conda/.condarc",
    "/etc/conda/.condarc",
)
_URL = r"""["']?(\w+://[^\s"',\]}]+)"""


def channel() -> str:
    """The mirror's URL, or else the channel's plain name."""
    for variable in ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS"):
        if os.environ.get(variable):
            return _below(os.environ[variable])
    for name in (os.environ.get("CONDARC", ""), *_SETTINGS):
        path = Path(os.path.expanduser(name))
        if os.path.isfile(path) and os.access(path, os.R_OK):
            mirror = _mirror_in(path.read_text(encoding="utf-8", errors="replace"))
            if mirror:
                return os.path.expandvars(mirror)
    return CHANNEL


def _mirror_in(settings: str) -> str | None:
    """Reads the few keys that name a mirror, since there is no YAML parser before set-up."""
    settings = re.sub(r"(?m)(^|\s)#.*$", "", settings)
    entry = rf"""{CHANNEL}["']?:[\s\[-]*{_URL}"""
    for key, pattern, is_channel in (
        ("mirrored_channels", entry, True),
        ("custom_channels", entry, False),
        ("channel_alias", _URL, False),
        ("channels", rf"""(\w+://[^\s"',\]]+/{CHANNEL})/?(?![\w/-])""", True),
    ):
        section = re.search(rf"(?ms)^{key}:(.*?)(?=^\w|\Z)", settings)
        found = re.search(pattern, section.group(1)) if section else None
        if found:
            return found.group(1).rstrip("/") if is_channel else _below(found.group(1))
    return None


def _below(base: str) -> str:
    return f"{base.rstrip('/')}/{CHANNEL}"
