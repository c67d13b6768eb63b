"""What the page can do to a note, and which note comes next."""

import pytest
from desk import entity, gold, mentions, notes, opened, terms
from support import ROOT

import spanwise
from spanwise import Document
from spanwise.labelling.notes import key_of
from spanwise.labelling.same_mention import Correction

ODD = "👩‍⚕️𠮷田說：<b>𩽾𩾌</b>\u2028左膝痛\r\n\ud83d无咳嗽"


def key(text):
    return key_of(Document(text))


def test_a_chain_suggests_and_with_none_the_notes_are_bare(tmp_path):
    with opened(tmp_path, terms(tmp_path), "rules:status") as user:
        note = user.next()
        assert mentions(note) == ["左膝 BODY?", "咳嗽 DISEASE?"]
        assert note["entities"][1]["attributes"]["status"] == "affirmed"
        assert user.ask("state")["types"] == ["BODY", "DISEASE"]
        assert not user.file.exists()
    with opened(tmp_path) as user:
        assert mentions(user.next()) == []


def test_the_notes_own_labels_are_suggestions_unless_a_step_replaces_them(tmp_path, capsys):
    records = [{**each, "entities": gold(each["text"])} for each in notes()]
    with opened(tmp_path, records=records) as user:
        assert mentions(user.next()) == ["左膝 BODY?", "痛 SIGNS?", "咳嗽 SIGNS?"]
    with opened(tmp_path, terms(tmp_path)):
        assert "warning: the notes have labels already" in capsys.readouterr().err


def test_offsets_are_code_points_and_every_fact_reaches_the_file(tmp_path):
    with opened(tmp_path, terms(tmp_path), records=[{"id": "odd", "text": ODD}]) as user:
        note = user.next()
        assert (note["text"], mentions(note)) == (ODD, ["左膝 BODY?", "咳嗽 DISEASE?"])
        facts = {"attributes": {"status": "negated", "date": "2019-03"}, "codes": ["R05"]}
        own = [entity(ODD, "𩽾𩾌", "鱼 类"), entity(ODD, "咳嗽", "SIGNS", **facts)]
        user.save(note, entities=own, relations=[{"head": 1, "tail": 0, "type": "因"}])
        state = user.ask("state")
    assert (state["types"], state["relation_types"]) == (
        ["BODY", "DISEASE", "鱼 类", "SIGNS"],
        ["因"],
    )
    [read] = spanwise.read(user.file)
    [link] = read.relations
    assert (read.text, link.head.text, link.tail.text) == (ODD, "咳嗽", "𩽾𩾌")
    assert (link.head.attributes, link.head.codes) == (facts["attributes"], ("R05",))


def test_a_new_entity_gets_its_facts_and_candidates_from_the_chain(tmp_path):
    text, codes = "否认高血压。", f"codes:{ROOT / 'examples/chain/codes.csv'}"
    with opened(tmp_path, terms(tmp_path), "rules:status", codes, records=[{"text": text}]) as user:
        asked = {"key": key(text), "entities": [entity(text, "高血压", "DISEASE")], "index": 0}
        found = user.ask("facts", asked)["entity"]
        assert (found["attributes"]["status"], found["codes"]) == ("negated", ["D2"])
        for query in ("心肌梗死", "d3"):
            candidates = user.ask("codes", {"query": query, "type": "DISEASE"})["candidates"]
            assert candidates[0]["code"] == "D3"


def test_a_wrong_request_is_refused_and_changes_nothing(tmp_path):
    with opened(tmp_path) as user:
        note = user.next()
        for wrong in (
            {"entities": [{"start": 0, "end": 999, "type": "X"}]},
            {"entities": [{"start": 0, "end": 1, "type": " "}]},
            {"relations": [{"head": 0, "tail": 1, "type": "X"}]},
            {"status": "new"},
        ):
            assert user.try_to_save(note, **wrong).status == 422
        assert user.try_to_save(note, key="absent").status == 404
        assert not user.file.exists()


def test_dev_is_whole_patients_and_has_no_suggestions(tmp_path):
    with opened(tmp_path, terms(tmp_path), "rules:status") as user:
        shown = user.check(40)
        dev = [note for note in shown if note["is_dev"]]
        assert len(dev) == 8 and sum(note["is_dev"] for note in shown[:12]) == 3
        assert all(bool(note["entities"]) != note["is_dev"] for note in shown)
        asked = {"key": dev[0]["key"], "entities": gold(dev[0]["text"]), "index": 2}
        assert "attributes" not in user.ask("facts", asked)["entity"]
        assert user.next() is None
    sets = {(r["meta"]["patient_id"], r["meta"].get("set_aside")) for r in user.saved().values()}
    assert len(sets) == 20


def test_a_patient_keeps_their_set_when_the_notes_or_the_share_change(tmp_path):
    with opened(tmp_path, records=notes()[::2]) as user:
        user.check(20)
    with opened(tmp_path, records=notes(60)[::-1], share=0.5) as user:
        user.check(40)
    sets = {(r["meta"]["patient_id"], r["meta"].get("set_aside")) for r in user.saved().values()}
    assert len(sets) == 30


def test_one_patients_notes_still_have_a_dev_set_with_a_warning(tmp_path, capsys):
    with opened(tmp_path, records=[{**each, "patient_id": 1} for each in notes(10)]) as user:
        assert sum(note["is_dev"] for note in user.check(10)) == 2
    assert "warning: all the notes are of one patient" in capsys.readouterr().err


def test_repeats_are_left_out_and_skipped_notes_come_last(tmp_path, capsys):
    texts = [each["text"] for each in notes(3)]
    records = [{"text": each} for each in (*texts, texts[0], " ", f"{texts[1]}。")]
    with opened(tmp_path, records=records) as user:
        skipped = user.save(user.next(), "skipped")
        assert skipped["key"] not in {note["key"] for note in user.check(2)}
        assert user.check(1)[0]["key"] == skipped["key"]
        assert user.next() is None
    assert "2 notes are blank or have an earlier one's text" in capsys.readouterr().err


def matches_of(user, note, **correction):
    return user.ask("same", {"key": note["key"], **correction})["matches"]


def test_a_correction_reaches_the_chosen_places_and_never_dev(tmp_path):
    correction = {"mention": "咳嗽", "type": "症状"}
    with opened(tmp_path, terms(tmp_path)) as user:
        done, note = user.check(2)
        matches = matches_of(user, note, **correction)
        assert len(matches) == 31 and not any(user.note(m["key"])["is_dev"] for m in matches)
        assert (matches[0]["key"], matches[0]["current"][0]["type"]) == (done["key"], "SIGNS")
        assert user.ask("apply", {**correction, "matches": matches[:2]})["applied"] == 2
        changed = [user.note(each["key"]) for each in matches[:3]]
        assert [(each["status"], mentions(each)) for each in changed] == [
            ("checked", ["左膝 BODY", "痛 SIGNS", "咳嗽 症状"]),
            ("new", ["左膝 BODY?", "咳嗽 症状"]),
            ("new", ["左膝 BODY?", "咳嗽 DISEASE?"]),
        ]
        assert len(matches_of(user, note, **correction)) == 29
        stale = user.ask("apply", {"mention": "咳嗽", "type": "X", "matches": matches[:1]})
        assert (stale["applied"], stale["conflicts"]) == (0, [done["key"]])
    assert len(spanwise.read(user.file)) == 2


def test_a_deletion_that_was_applied_outlives_a_restart(tmp_path):
    correction = {"mention": "咳嗽", "type": None}
    with opened(tmp_path, terms(tmp_path)) as user:
        [match] = matches_of(user, user.next(), **correction)[:1]
        user.ask("apply", {**correction, "matches": [match]})
    with opened(tmp_path, terms(tmp_path)) as user:
        assert mentions(user.note(match["key"])) == ["左膝 BODY?"]


@pytest.mark.parametrize(
    ("mention", "text", "starts"),
    [("pain", "Spain, painful; pain.", [16]), ("CT", "😀行CT示ECT", [2]), ("5", "15或5", [3])],
)
def test_the_same_mention_cuts_no_word_or_number(mention, text, starts):
    assert list(Correction(mention, "X").places(text)) == starts


def test_it_takes_no_request_without_its_token_or_from_another_site(tmp_path):
    with opened(tmp_path) as user:
        gets = ("state", "notes", f"note?key={user.next()['key']}")
        posts = ("next", "save", "facts", "codes", "same", "apply", "types", "retrain")
        for route, body in {**dict.fromkeys(gets), **dict.fromkeys(posts, {})}.items():
            assert user.send(route, body, Authorization="Bearer wrong").status == 401
            assert user.send(route, body, Origin="http://elsewhere.example").status == 403
            assert user.send(route, body, **{"Sec-Fetch-Site": "same-site"}).status == 403
            assert user.send(route, body, Host="elsewhere.example").status == 403


def test_a_refusal_is_in_the_users_language(tmp_path):
    with opened(tmp_path) as user:
        reply = user.send("note?key=absent", **{"Accept-Language": "zh-CN"})
    assert reply.json()["error"] == "没有这份病历"
