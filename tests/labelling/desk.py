"""`spanwise label` on a free loopback port, and a user who calls its routes as the page does."""

import json
import random
import threading
import time
from contextlib import contextmanager

from serving import PATIENCE, Client
from support import read_records

from spanwise.formats import ReadOptions
from spanwise.inference.chain import Chain
from spanwise.labelling.session import labelling
from spanwise.server.access import Access
from spanwise.server.label_routes import create_label_app
from spanwise.server.running import create_server, listen

GOLD = {"左膝": "BODY", "痛": "SIGNS", "咳嗽": "SIGNS"}
TOKEN = "s3cret"


def notes(count=40):
    """Two for each patient. No two are near duplicates."""
    chance = random.Random(0)

    def text():
        fillers = (chance.choices("今日患者自述于院外曾有多次反复出现轻度明显", k=8) for _ in "123")
        return "{}左膝{}痛，{}，咳嗽。".format(*map("".join, fillers))

    return [{"id": f"n{at}", "patient_id": at // 2, "text": text()} for at in range(count)]


def entity(text, mention, type, **more):
    start = text.index(mention)
    return {"start": start, "end": start + len(mention), "type": type, **more}


def gold(text):
    return [entity(text, *pair) for pair in GOLD.items() if pair[0] in text]


def mentions(note):
    """Cut out by the offsets. A suggestion has a question mark."""
    return [
        f"{note['text'][each['start'] : each['end']]} {each['type']}" + "?" * ("suggested" in each)
        for each in note["entities"]
    ]


def write_notes(folder, records):
    path = folder / "notes.jsonl"
    path.write_text("".join(f"{json.dumps(each)}\n" for each in records))
    return path


def terms(folder, content="左膝\tBODY\n咳嗽\tDISEASE\n"):
    (folder / "terms.tsv").write_text(content, "utf-8")
    return f"terms:{folder / 'terms.tsv'}"


class User:
    def __init__(self, port, token, file):
        self.client, self.file = Client(port), file
        self.headers = {"Authorization": f"Bearer {token}"}

    def send(self, route, body=None, **headers):
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        return self.client.send(method, f"/api/{route}", content, {**self.headers, **headers})

    def ask(self, route, body=None):
        reply = self.send(route, body)
        assert reply.status in (200, 202), reply.body
        return reply.json()

    def idle(self):
        """The state, once nothing is being ranked or trained."""
        deadline = time.monotonic() + 3 * PATIENCE
        while time.monotonic() < deadline:
            state = self.ask("state")
            if not state["is_ranking"] and state["training"]["state"] != "running":
                return state
            time.sleep(0.02)
        raise TimeoutError

    def next(self, *exclude):
        return self.ask("next", {"exclude": exclude})["note"]

    def note(self, key):
        return self.ask(f"note?key={key}")["note"]

    def try_to_save(self, note, status="checked", **changes):
        fields = ("key", "revision", "entities", "relations")
        return self.send("save", {**{n: note[n] for n in fields}, "status": status, **changes})

    def save(self, note, status="checked", **changes):
        reply = self.try_to_save(note, status, **changes)
        assert reply.status == 200, reply.body
        return self.note(note["key"])

    def check(self, count):
        """The next notes, as they were shown. Each is saved with its true labels."""
        shown = []
        for _ in range(count):
            shown.append(self.next())
            self.save(shown[-1], entities=gold(shown[-1]["text"]), relations=[])
        return shown

    def retrain(self):
        self.ask("retrain", {})
        return self.idle()

    def saved(self):
        return {record["id"]: record for record in read_records(self.file)}


@contextmanager
def opened(folder, *steps, records=None, share=0.2):
    """With no `records`, the folder's notes stay as they are."""
    path, file = folder / "notes.jsonl", folder / "labels.jsonl"
    if records or not path.exists():
        write_notes(folder, records or notes())
    with labelling(path, Chain(steps), file, ReadOptions(), share) as session:
        server = create_server(create_label_app(session, Access(TOKEN)))
        with listen("127.0.0.1", 0) as listener:
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            try:
                user = User(listener.getsockname()[1], TOKEN, file)
                user.idle()
                yield user
            finally:
                server.should_exit = server.force_exit = True
                thread.join(PATIENCE)
