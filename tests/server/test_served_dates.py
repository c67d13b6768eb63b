import base64
import json

from serving import running

from spanwise import Tagger
from spanwise.server.batching import Batcher


def date_of(record):
    return record["entities"][0]["attributes"]["date"]


def test_each_request_settles_the_order_of_its_own_dates():
    tagger = Tagger.load("rules:dates")
    unclear, clear = ({"text": "昨日", "meta": {"date": d}} for d in ("03/04/2019", "25/04/2019"))
    notes = "date,text\n03/04/2019,昨日发热\n".encode()
    with running(Batcher(tagger.apply), tagger=tagger) as client:
        settled, refused = client.tag_records(unclear, clear), client.tag_records(unclear)
        named = client.upload(notes, suffix=".csv", date_order="mdy")
    assert date_of(settled.json()["documents"][0]) == "2019-04-02"
    assert refused.status == 422 and "date_order" in refused.json()["error"]
    assert date_of(json.loads(base64.b64decode(named.json()["content"]))) == "2019-03-03"
