"""A real server on a free loopback port, over a model that looks characters up in a table."""

import json
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer, models

from spanwise import Tagger
from spanwise.inference.model import Model
from spanwise.server.access import Access
from spanwise.server.app import create_app
from spanwise.server.batching import Batcher
from spanwise.server.limits import Limits
from spanwise.server.running import create_server, listen
from spanwise.store.model_folder import ModelInfo
from spanwise.tasks.entities.task import Entities
from spanwise.text.labels import LabelSet
from spanwise.text.pieces import PieceMap
from spanwise.text.schemes import TagStyle

PATIENCE = 120  # Seconds. Only a failing test waits this long.

LABELS = LabelSet(["O", "B-BODY", "I-BODY", "B-SIGNS", "I-SIGNS", "[CLS]", "[SEP]", "[Padding]"])
INFO = ModelInfo(
    labels=LABELS.names,
    tag_style=TagStyle(),
    units="char",
    max_seq_length=64,
    do_lower_case=True,
    backbone={"model_type": "bert", "num_hidden_layers": 2},
    head={"name": "crf"},
    dev_scores={"f1": 0.9},
)
# 左膝 is a sure BODY, and 痛 a SIGNS with a score near 0.69.
_TABLE = {
    **dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]"], ("O", 20)),
    "左": ("B-BODY", 20),
    "膝": ("I-BODY", 20),
    "痛": ("B-SIGNS", 1.5),
}


def table_tagger(*then):
    scores = np.zeros((len(_TABLE), len(LABELS.names)), np.float32)
    for row, (label, score) in enumerate(_TABLE.values()):
        scores[row, LABELS.names.index(label)] = score
    vocabulary = {piece: index for index, piece in enumerate(_TABLE)}
    pieces = PieceMap(Tokenizer(models.WordLevel(vocabulary, "[UNK]")))
    curves = {"BODY": [[0.0, 0.99]], "": [[0.0, 0.5], [0.9, 0.8]]}
    task = Entities(INFO.labels, {"calibration": {"precision_curves": curves}})

    def look_up(batch):
        return {"emissions": scores[batch["input_ids"]]}

    return Tagger([Model(INFO, task, pieces, look_up, backend="table"), *then])


class GatedTag:
    """Tags, and notes each call. A text with HOLD waits until it is let go; one with FAIL fails."""

    def __init__(self):
        self.calls = []
        self.holding, self.let_go = threading.Event(), threading.Event()
        self._tagger = table_tagger()

    def __call__(self, documents, **options):
        texts = [document.text for document in documents]
        self.calls.append(texts)
        if any("HOLD" in text for text in texts):
            self.holding.set()
            assert self.let_go.wait(PATIENCE)
        if any("FAIL" in text for text in texts):
            raise ValueError(f"cannot tag {texts}")
        return self._tagger.tag(documents, **options)


class Reply(NamedTuple):
    status: int
    headers: object
    body: bytes

    def json(self):
        return json.loads(self.body)


class Client(NamedTuple):
    port: int

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE))

    def send(self, method, route, body=None, headers=None):
        with self.connect() as connection:
            connection.request(method, route, body, headers or {})
            return reply_of(connection)

    def tag(self, *texts, headers=None, **values):
        return self.send("POST", "/tag", json.dumps({"texts": texts, **values}), headers)


def reply_of(connection):
    response = connection.getresponse()
    return Reply(response.status, response.headers, response.read())


@contextmanager
def running(batcher=None, token=None, hosts=(), then=(), **limits):
    tagger = table_tagger(*then)
    batcher = batcher or Batcher(tagger.tag)
    app = create_app(tagger, batcher, Limits(**limits), Access(token, hosts))
    server = create_server(app)
    with listen("127.0.0.1", 0) as listener:
        client = Client(listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            assert client.send("GET", "/health").status == 200
            yield client
        finally:
            server.should_exit = True
            thread.join(PATIENCE)
            batcher.close(PATIENCE)
