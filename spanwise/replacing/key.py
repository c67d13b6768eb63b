"""The secret key, and all that follows from it: pseudonyms, placeholders and shifts."""

from __future__ import annotations

import codecs
import hmac
import json
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import click

from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr

# Whole weeks keep each weekday true. With fewer or more, a month could stay the same.
_WEEKS: list[int] = [*range(-47, -4), *range(5, 48)]
_CONSONANTS = "bcdfghjklmnpqrstvwxz"  # They spell no word, and no step takes them for a value.
_NO_YEARS = range(3000, 10_000)
_FEWEST_BYTES, _MOST_BYTES = 16, 4096

_MADE = Diagnostic(
    "key_made",
    "a new key was made in {file}",
    "Keep it safe, and never send it with the notes. Later exports join only under the same key.",
    informative=True,
)
_SHARED = Diagnostic("key_shared", "other users can read the key {file}", "Run chmod 600 on it.")


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    @classmethod
    def at(cls, path: Path) -> Key:
        """Makes the file if there is none."""
        if not os.path.lexists(path):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            # Not by renaming, which could replace a key that another job has just made and used.
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as new:
                print(secrets.token_hex(32), file=new, flush=True)
                os.fsync(new.fileno())
            report(_MADE.about(file=str(path)))
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        secret = content.replace(codecs.BOM_UTF8, b"", 1).strip()  # As an editor may save it.
        if len(secret) < _FEWEST_BYTES or len(content) > _MOST_BYTES:
            cause = tr(
                "this is no key, which has {} to {:,} random bytes", _FEWEST_BYTES, _MOST_BYTES
            )
            raise InputError(cause, "Give --key an earlier key, or a new name to make one.", path)
        if os.name != "nt" and path.stat().st_mode & 0o044:
            report(_SHARED.about(file=str(path)))
        return cls(secret)

    def digest(self, purpose: str, *values: str) -> bytes:
        """HMAC-SHA-256. With its `purpose` inside, one use tells nothing about another."""
        return hmac.digest(self.secret, json.dumps([purpose, *values]).encode(), "sha256")

    def pseudonym(self, letter: str, *values: str) -> str:
        """80 bits. The letter in front keeps a spreadsheet from reading it as a number."""
        return letter + self.digest(letter, *values)[:10].hex()

    def placeholder(self, kind: str, patient: str, value: str) -> str:
        """Not a running number, which would depend on the notes that an export has."""
        digest = self.digest("placeholder", patient, value)
        if kind == "ID":  # A model reads on past a number, where letters can join an entity.
            return f"[ID_{_NO_YEARS[int.from_bytes(digest, 'big') % len(_NO_YEARS)]}]"
        return f"[{kind}_{''.join(_CONSONANTS[byte % 20] for byte in digest[:4])}]"

    def shift(self, patient: str) -> int:
        """In days."""
        return 7 * _WEEKS[int.from_bytes(self.digest("shift", patient), "big") % len(_WEEKS)]


def default_path() -> Path:
    return Path(click.get_app_dir("spanwise"), "deidentify.key")
