"""Prints the CPU seconds that JioNLP and dateparser take over a JSON list of texts."""

import json
import sys
import time
from datetime import datetime
from typing import Callable

import jionlp
from dateparser.search import search_dates

TODAY = datetime(2021, 6, 28)


def by_jionlp(text: str) -> object:
    return jionlp.ner.extract_time(text, time_base=TODAY.timestamp())


def by_dateparser(text: str) -> object:
    return search_dates(text, ["en" if text.isascii() else "zh"], {"RELATIVE_BASE": TODAY})


def seconds(find: Callable[[str], object], texts: list[str]) -> float:
    for text in ("3天前", "3 days ago"):  # Each loads its tables on first use.
        find(text)
    started = time.process_time()
    for text in texts:
        find(text)
    return time.process_time() - started


if __name__ == "__main__":
    texts = json.load(sys.stdin)
    peers = {"JioNLP": by_jionlp, "dateparser": by_dateparser}
    print(json.dumps({name: seconds(find, texts) for name, find in peers.items()}))
