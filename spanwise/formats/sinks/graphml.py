"""A corpus's graph as GraphML, which networkx, Gephi and Neo4j's APOC load. It is never read."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.output import Writing
from spanwise.formats.sinks import HOLDS_ONLY
from spanwise.formats.sinks.graph import MOST_SENTENCES, Graph, NodeKey
from spanwise.text.document import Document

_KEYS = {
    "node": {
        **dict.fromkeys(("label", "type", "code", "spellings"), "string"),
        **dict.fromkeys(("count", "plain", "documents"), "long"),
    },
    "edge": {
        **dict.fromkeys(("label", "relation", "qualifiers", "sentences"), "string"),
        **dict.fromkeys(("count", "documents"), "long"),
        **dict.fromkeys(("weight", "score"), "double"),
    },
}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_MERGED = HOLDS_ONLY.about(
    format="graphml", kept=tr("related entities, merged, and their relations' sentences")
)
_NO_STATUS = Diagnostic(
    "graph_status",
    "an entity in a relation has no status, so a plain edge may be one that the text denies",
    "Tag with --then rules:status.",
    informative=True,
)
_NO_RELATIONS = Diagnostic(
    "graph_empty",
    "no record has a relation, so the graph is empty",
    "Tag with --then and a model of relations.",
)
_MORE_SENTENCES = Diagnostic(
    "graph_sentences",
    "an edge lists only its first {most} sentences, but counts them all",
    informative=True,
).about(most=MOST_SENTENCES)
_REPLACED = Diagnostic("graph_character", "a character that XML cannot hold is written as U+FFFD")


def write(documents: Iterable[Document], writing: Writing) -> None:
    graph = Graph()
    for document in documents:
        graph.add(document)
        writing.log.add(_MERGED, document.path, document.line)
        ends = (end for each in document.relations for end in (each.head, each.tail))
        if not all("status" in map(str.casefold, end.attributes) for end in ends):
            writing.log.add(_NO_STATUS, document.path, document.line)
    if not graph.edges:
        writing.log.add(_NO_RELATIONS, None)
    for edge in graph.edges.values():
        if edge.has_more_sentences:
            writing.log.add(_MORE_SENTENCES, None)
    with writing.open() as write_text:
        for line in _lines(graph):
            legal, replaced = _NOT_XML.subn("\ufffd", line)
            if replaced:
                writing.log.add(_REPLACED, None)
            write_text(legal + "\n")


def _lines(graph: Graph) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for kind, keys in _KEYS.items():
        for name, form in keys.items():
            yield (
                f'<key id="{_key(kind, name)}" for="{kind}" attr.name="{name}" attr.type="{form}"/>'
            )
    yield '<graph edgedefault="directed">'
    for key in sorted({end for edge in graph.edges for end in (edge.head, edge.tail)}):
        node = graph.nodes[key]
        spellings = [spelling for spelling, _ in node.spellings.most_common()]
        values = {
            "label": node.code_name or spellings[0],
            "type": key.type,
            "code": node.code,
            "spellings": "\n".join(spellings),
            "count": sum(node.spellings.values()),
            "plain": node.plain,
            "documents": node.documents,
        }
        yield _element("node", {"id": _id(key), "labels": f":{key.type}"}, values)
    for (head, tail, relation, qualifiers), edge in sorted(graph.edges.items()):
        label = f"{relation} ({qualifiers})" if qualifiers else relation
        values = {
            "label": label,
            "relation": relation,
            "qualifiers": qualifiers,
            "sentences": "\n".join(
                f"{' '.join(str(source).split())}: {each}"
                for each, source in edge.sentences.items()
            ),
            "count": edge.count,
            "documents": edge.documents,
            "weight": edge.count,
            "score": edge.best_score,
        }
        # Gephi and Neo4j take this `label` for the edge's type, and so keep a negated one apart.
        yield _element("edge", {"source": _id(head), "target": _id(tail), "label": label}, values)
    yield "</graph>"
    yield "</graphml>"


def _element(kind: str, attributes: dict[str, str], values: Mapping[str, object]) -> str:
    element = Element(kind, attributes)
    for name, value in values.items():
        if value not in (None, ""):
            SubElement(element, "data", key=_key(kind, name)).text = str(value)
    return tostring(element, encoding="unicode")


def _key(kind: str, name: str) -> str:
    """No two may be the same, and Gephi knows `nodelabel`, `edgelabel` and `weight`."""
    return kind + name if all(name in keys for keys in _KEYS.values()) else name


def _id(key: NodeKey) -> str:
    return f"{key.type}:{key.name}"
