"""Numbers and months as they are spelt in folded text."""

from __future__ import annotations

import re
from functools import lru_cache

# Not `calendar`'s, which follow the machine's locale.
MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty"
)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"
)
_COUNTED = (*range(1, 21), 30, 40, 50, 60)
ORDINAL_OF = dict(zip(_COUNTED, _ORDINALS.split()))
_VALUES = {
    **dict(zip(_CARDINALS.split(), _COUNTED)),
    **dict(zip(_ORDINALS.split(), _COUNTED)),
    **{name[:size]: at for at, name in enumerate(MONTHS.split(), 1) for size in (3, 4, 9)},
    "a": 1,
    "an": 1,
}

PIECES = {  # Of patterns.
    "HAN_DIGIT": "[一二三四五六七八九]",
    "MONTH_NAME": f"(?:{MONTHS} sept {' '.join(name[:3] for name in MONTHS.split())})(?![a-z])",
    "WEEKDAY": WEEKDAYS,
    "CARDINAL": rf"(?:(?:twen|thir|for|fif)ty[-\x20])?(?:{_CARDINALS})\b",
    "ORDINAL": rf"(?:(?:twenty|thirty)[-\x20])?(?:{_ORDINALS})\b",
}
PIECES = {name: piece.replace(" ", "|") for name, piece in PIECES.items()}

_PLAIN = str.maketrans({**dict.fromkeys("〇○o0", "零"), "元": "一", "廿": "二十", "卅": "三十"})


@lru_cache(maxsize=4096)
def value_of(numeral: str) -> int:
    """Of `05`, `5th`, `twenty-one`, `fifth`, `sept`, 二十一 or 二〇一九. 0 if it is no number."""
    if numeral.isascii() or numeral.isdecimal():
        digits = re.match(r"\d+", numeral)
        return (
            int(digits[0]) if digits else sum(map(_VALUES.__getitem__, re.split("[- ]", numeral)))
        )
    from cn2an import cn2an  # Slow to import, and most notes use digits.

    try:
        return int(cn2an(numeral.translate(_PLAIN), "normal"))
    except ValueError:
        return 0
