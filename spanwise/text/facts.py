"""What `status`, `subject` and `time` may be, and how an entity's attributes read in a label."""

from __future__ import annotations

from typing import Any, Mapping

VALUES = {  # The first of each is the plain one.
    "status": ("affirmed", "negated", "uncertain"),
    "subject": ("patient", "other"),
    "time": ("current", "past", "hypothetical"),
}
# The server's page has the same two tables.
_SIGNS = {"affirmed": "✓", "negated": "✗", "uncertain": "?"}
_UNSAID = {"subject": "patient", "time": "current"}


def cue_of(evidence: Mapping[str, Any], name: str) -> str:
    """The words that decided an attribute, if its evidence has any. Evidence may be any JSON."""
    found = evidence.get(name)
    cue = found.get("cue") if isinstance(found, Mapping) else found
    return " ".join(cue.split()) if isinstance(cue, str) else ""


def name_of_code(evidence: Mapping[str, Any], code: str) -> str:
    """The list's first name for a code, or else the name that matched, if the evidence has any."""
    found = evidence.get("codes")
    matches = found.get("matches") if isinstance(found, Mapping) else None
    for match in matches if isinstance(matches, list) else ():
        if isinstance(match, Mapping) and match.get("code") == code:
            return str(match.get("preferred") or match.get("name") or "")
    return ""


def qualifiers(attributes: Mapping[str, str]) -> list[str]:
    """What may keep a mention from being a plain fact: `negated`, or `assertion=absent`."""
    found = []
    for pair in attributes.items():
        name, value = (str(each).strip().casefold() for each in pair)
        if value and name not in ("value", "unit") and value != VALUES.get(name, [""])[0]:
            found.append(
                value if name != "subject" and value in VALUES.get(name, ()) else f"{name}={value}"
            )
    return sorted(found)


def remarks(attributes: Mapping[str, str], evidence: Mapping[str, Any]) -> list[str]:
    """Such as `✗negated(否认)` and `subject=other(母亲)`. What goes without saying is left out."""
    said = []
    for name, value in attributes.items():
        if _UNSAID.get(name) != value:
            lead = (name == "status" and _SIGNS.get(value)) or f"{name}="
            cue = cue_of(evidence, name)
            said.append(f"{lead}{value}({cue})" if cue else f"{lead}{value}")
    return said
