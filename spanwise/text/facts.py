"""What `status`, `subject` and `time` may be, and how an entity's attributes read in a label."""

from __future__ import annotations

from typing import Any, Mapping

VALUES = {  # The first of each is the plain one.
    "status": ("affirmed", "negated", "uncertain"),
    "subject": ("patient", "other"),
    "time": ("current", "past", "hypothetical"),
}
SECTION = "section"  # Where a mention stands, which is no fact about it.
TESTED = "tested"  # Only ever `no`, beside `negated`.
_DETAILS = ("value", "unit", "date", SECTION)  # They make a fact no less plain.
# The server's page has the same two tables.
_SIGNS = {"affirmed": "✓", "negated": "✗", "uncertain": "?"}
_UNSAID = {"subject": "patient", "time": "current"}


def is_untested(attributes: Mapping[str, str]) -> bool:
    """Whether it is a test that was not done, which is no negative result."""
    return attributes.get(TESTED) == "no" and attributes.get("status") == "negated"


def cue_of(evidence: Mapping[str, Any], name: str) -> str:
    """The words that decided an attribute, if its evidence has any. Evidence may be any JSON."""
    found = evidence.get(name)
    cue = found.get("cue") if isinstance(found, Mapping) else found
    return " ".join(cue.split()) if isinstance(cue, str) else ""


def coding_of(evidence: Mapping[str, Any]) -> Mapping[str, Any]:
    """What a step of codes wrote. It is empty if none has looked at the entity."""
    coding = evidence.get("codes")
    return coding if isinstance(coding, Mapping) else {}


def candidates(evidence: Mapping[str, Any], kind: str) -> list[Mapping[str, Any]]:
    """The `matches` or the `runners_up` of an entity's codes."""
    listed = coding_of(evidence).get(kind)
    return [each for each in listed if isinstance(each, Mapping)] if type(listed) is list else []


def name_of_code(evidence: Mapping[str, Any], code: str) -> str:
    """The list's first name for a code, or else the name that matched, if the evidence has any."""
    for match in candidates(evidence, "matches"):
        if match.get("code") == code:
            return str(match.get("preferred") or match.get("name") or "")
    return ""


def qualifiers(attributes: Mapping[str, str]) -> list[str]:
    """What may keep a mention from being a plain fact: `negated`, or `assertion=absent`."""
    found = []
    for pair in attributes.items():
        name, value = (str(each).strip().casefold() for each in pair)
        if value and name not in _DETAILS and value != VALUES.get(name, [""])[0]:
            found.append(
                value if name != "subject" and value in VALUES.get(name, ()) else f"{name}={value}"
            )
    return sorted(found)


def score_of(facts: object) -> str:
    """Such as `0.98`, if `facts` has a score."""
    score = facts.get("score") if isinstance(facts, Mapping) else None
    return f"{score:.2f}" if isinstance(score, (int, float)) else ""


def remarks(attributes: Mapping[str, str], evidence: Mapping[str, Any]) -> list[str]:
    """Such as `✗negated(否认)` and `time=past(0.98)`. What goes without saying is left out."""
    said = []
    for name, value in attributes.items():
        if _UNSAID.get(name) != value and name != SECTION:
            lead = (name == "status" and _SIGNS.get(value)) or f"{name}="
            reason = cue_of(evidence, name) or score_of(evidence.get(name))
            said.append(f"{lead}{value}({reason})" if reason else f"{lead}{value}")
    return said
