"""Updates spanwise/locale/zh.po: adds an empty entry for each new message, and drops dead ones."""

from __future__ import annotations

import ast
import inspect
import json
import re
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[1]
CATALOGUE = ROOT / "spanwise/locale/zh.po"
OTHERS = (
    "\n# Listed by hand: words that `tr` is given in a variable, and other programs' messages.\n"
)
# Each passes its text to `tr`, so a phrase that is given to it directly needs no mark.
TAKERS = re.compile(
    r"InputError|RunError|NoRecordsError|Refusal|Diagnostic|Finding|finding_if_any|say|warn|error"
    r"|lose|lost|option|ReadingFlag|_limit|DEFINE_\w+|with_progress|line|table|Table"
)
WORDS = re.compile(r" |^[A-Z][a-z]+\.?$")  # Not a kind, a flag or a name.


def sources() -> list[Path]:
    folders = (sorted((ROOT / name).rglob("*.py")) for name in ("processors", "spanwise"))
    found = [*sorted(ROOT.glob("*.py")), *(path for paths in folders for path in paths)]
    return [path for path in found if path.name != "start.py"]  # It runs before we are installed.


def called(call: ast.Call) -> str:
    return str(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))


def literals(node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    if isinstance(node, ast.IfExp):
        yield from (*literals(node.body), *literals(node.orelse))
    elif isinstance(node, ast.List):
        yield from (each for item in node.elts for each in literals(item))
    elif type(node).__name__ in ("Str", "Constant") and isinstance(ast.literal_eval(node), str):
        yield node, ast.literal_eval(node)


def messages(tree: ast.AST, source: str = "") -> Iterator[tuple[ast.AST, str]]:
    """What is marked, what a taker is given, and each command's help."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and called(node) == "tr":
            yield from literals(node.args[0])
        elif isinstance(node, ast.Call) and TAKERS.fullmatch(called(node)):
            given = [*node.args, *(each.value for each in node.keywords if each.arg != "metavar")]
            yield from (e for value in given for e in literals(value) if WORDS.search(e[1]))
        elif isinstance(node, ast.Module) and "tr(__doc__)" in source:
            yield node, ast.get_docstring(node, clean=False) or ""
        elif isinstance(node, ast.FunctionDef):
            decorators = {called(e) for e in node.decorator_list if isinstance(e, ast.Call)}
            if decorators & {"command", "group"}:
                yield node, inspect.cleandoc(ast.get_docstring(node) or "")


def updated(catalogue: str) -> str:
    """In the order of the source, with the file that first uses each message."""
    own, _, others = catalogue.partition(OTHERS)
    header, *entries = own.strip().split("\n\n")
    known = {}
    for entry in entries:
        english, chinese = re.findall(r'^msg(?:id|str) ((?:".*"\n?)+)', entry, re.MULTILINE)
        known[json.loads(english.replace('"\n"', ""))] = chinese.strip()
    written: dict[str, str] = {}
    for path in sources():
        source = path.read_text("utf-8")
        found = messages(ast.parse(source), source)
        for _, text in sorted(found, key=lambda each: (getattr(each[0], "lineno", 0), each[1])):
            lines = [
                f"#: {path.relative_to(ROOT).as_posix()}",
                f"msgid {json.dumps(text, ensure_ascii=False)}",
                "msgstr " + known.get(text, '""'),
            ]
            written.setdefault(text, "\n".join(lines) if text else "")
    return "\n\n".join([header, *filter(None, written.values())]) + f"\n{OTHERS}{others}"


if __name__ == "__main__":
    CATALOGUE.write_bytes(updated(CATALOGUE.read_text("utf-8")).encode())
