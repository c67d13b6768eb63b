"""Which key of a record's `meta` says whose note it is."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import Any, Iterable, Mapping

from spanwise.text.folding import standard_table

_PERSON = "(?:patient|pat|pt|subject|subj|person|participant|患者|病人|病患|受试者)"
_NUMBER = (
    "(?:(?:唯一|unique)?"
    "(?:u?u?id|identifier|no|nr|nbr|num|number|code|key|编码|编?号码?|标识[号码符]?))"
)
_RECORD = "(?:medicalrecord|chart|nhs|(?:住院|门诊)?病案|病[历例]|档案|就诊卡|身份证|[医社]保卡?)"
_ADMISSION = "(?:hadm|admission|inpatient|encounter|visit|(?:icu)?stay|住院|入院|门诊|急诊|就诊)"
# The surest first. A pattern takes the whole name, so that 患者姓名 and patient_age fit none.
# Hospitals' databases name columns by their initials in pinyin: BAH is 病案号, and ZYH 住院号.
_RANKS = [
    re.compile(f"(?:anon|anonymous|deid|hashed|脱敏|匿名)?(?:{pattern})")
    for pattern in (
        f"{_PERSON}(?:{_NUMBER}|序号)号?|{_PERSON}?(?:e?mpi|主索引){_NUMBER}?|usubjid",
        f"{_PERSON}?(?:mrn{_NUMBER}?|{_RECORD}{_NUMBER})|hospital(?:number|no)|brid|bah|blh",
        "patient|participant|患者|病人|受试者|pid",
        f"{_PERSON}?{_ADMISSION}(?:流水)?{_NUMBER}|(?:case|登记){_NUMBER}|csn|zyh|mzh",
    )
]
_WHOLE_NUMBER = re.compile(r"0*(0|[1-9]\d*)(?:\.0+)?")
_REMARK = re.compile(r"[(\[【].*?[)\]】]")
# What an export writes for a missing value.
STAND_IN = re.compile(r"nan|none|null|#?n/a|<?na>?|unknown|[-?/]+|无|未知|不详")


def patient_key(keys: Iterable[object]) -> str | None:
    """The key that best identifies a patient, as it is spelt in `keys`."""
    return next(iter(patient_keys(keys)), None)


def patient_keys(keys: Iterable[object]) -> list[str]:
    """Every key whose value belongs to one patient: a patient's own id before an admission's."""
    ranks = {key: _rank(key) for key in keys if isinstance(key, str)}
    return sorted((key for key in ranks if ranks[key] < len(_RANKS)), key=ranks.__getitem__)


def own_patient_keys(keys: Iterable[object]) -> list[str]:
    """As `patient_keys`, but an admission's only where there is no other."""
    found = patient_keys(keys)
    return [key for key in found if _rank(key) < len(_RANKS) - 1] or found


def patient_ids(meta: Mapping[str, Any]) -> dict[str, str]:
    """A record's values for `patient_keys`, the best first, without those that are missing."""
    values = ((key, plain_id(meta[key])) for key in patient_keys(meta))
    return {key: value for key, value in values if value and not STAND_IN.fullmatch(value)}


def plain_id(value: object) -> str:
    """The same however a tool saved it: 7, 7.0, "007" and " 7" are one, as are p1 and Ｐ１."""
    text = "" if value is None else unicodedata.normalize("NFKC", str(value))
    text = "".join(text.casefold().split())
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text


@lru_cache(maxsize=1024)
def _rank(key: str) -> int:
    name = unicodedata.normalize("NFKC", key).casefold().replace("#", "no")
    if not name.isascii():
        name = name.translate(standard_table())
    # As in 病案号(必填), or 患者编号/Patient ID. A bare word is too weak to stand for the whole.
    parts = [re.sub(r"[\W_]", "", part) for part in (name, *_REMARK.sub("/", name).split("/"))]
    parts[1:] = [part for part in parts[1:] if not _RANKS[2].fullmatch(part)]
    fitting = (rank for rank, pattern in enumerate(_RANKS) if any(map(pattern.fullmatch, parts)))
    return next(fitting, len(_RANKS))
