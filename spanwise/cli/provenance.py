"""What made a tagged file, kept beside it so that the records themselves stay as they are."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from spanwise import __version__
from spanwise.console import warn
from spanwise.files import file_digest, write_json


def write_provenance(output: Path, tagger: Mapping[str, Any], **flags: Any) -> None:
    """The name is hidden, or a reader of the folder would take the file for data."""
    place = output.resolve()
    facts = {
        "spanwise": __version__,
        "sha256": file_digest(place) if place.is_file() else None,
        "device": tagger["device"],
        **flags,
        "steps": tagger["steps"],
    }
    try:
        write_json(place.with_name(f".{place.name}.provenance.json"), facts)
    except OSError as error:  # The results are whole, and a folder's parent may be read-only.
        warn(f"what made {output} could not be noted beside it: {error.strerror}.")
