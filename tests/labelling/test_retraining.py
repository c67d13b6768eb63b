"""The button, and what its model changes. All but the last test have a table for a model."""

import shlex
import threading
from pathlib import Path

import pytest
from desk import entity, gold, mentions, notes, opened, terms
from serving import PATIENCE, table_tagger
from support import ROOT, read_json, run_script

import spanwise
from spanwise.errors import RunError
from spanwise.inference.model import Model
from spanwise.labelling import recipes


class Trainer:
    """Its model finds 左膝 and 痛, and is unsure of the latter."""

    def __init__(self):
        self.may_end, self.error = threading.Event(), None
        self.may_end.set()

    def __call__(self, flags, sets, log):
        self.flags, self.sets = dict(each.partition("=")[::2] for each in flags), sets
        assert self.may_end.wait(PATIENCE)
        if self.error:
            raise self.error
        Path(self.flags["--output_dir"], "model").mkdir(parents=True)


@pytest.fixture
def trainer(monkeypatch):
    monkeypatch.setattr(recipes, "run_recipe", Trainer())
    monkeypatch.setattr(Model, "load", lambda path: table_tagger().model)
    return recipes.run_recipe


def unseen(user):
    """The next answer, after any second looks."""
    return user.ask("next", {"exclude": [row["key"] for row in user.ask("notes")["notes"]]})


def test_a_better_model_takes_over_while_labelling_goes_on_and_after_a_restart(tmp_path, trainer):
    with opened(tmp_path, terms(tmp_path)) as user:
        assert user.send("retrain", {}).json()["needs"] == {"train": 5, "dev": 3}
        shown = user.check(12)
        draft = user.save(user.next(), "skipped")
        trainer.may_end.clear()
        assert user.ask("retrain", {})["training"]["state"] == "running"
        assert user.send("retrain", {}).json()["kind"] == "training"
        assert mentions(user.check(1)[0]) == ["左膝 BODY?", "咳嗽 DISEASE?"]
        trainer.may_end.set()
        [point] = user.idle()["curve"]
    assert point == {
        **{"notes": 9, "dev_notes": 3, "rival_f1": 0.4, "adopted": True},
        **{"f1": pytest.approx(2 / 3), "low": point["low"], "high": point["high"]},
    }
    assert point["low"] < 0.4 and point["high"] > 0.85  # Though the three notes agree.
    assert trainer.flags["--teacher"] == terms(tmp_path)
    learnt = {each.text for each in trainer.sets["train"]}
    assert learnt == {note["text"] for note in shown if not note["is_dev"]}
    unlabelled = spanwise.read(trainer.flags["--unlabelled_file"])
    assert len(unlabelled) == 40 - 8 - 9 and draft["text"] in {each.text for each in unlabelled}
    with opened(tmp_path, terms(tmp_path)) as user:
        assert mentions(unseen(user)["note"]) == ["左膝 BODY?", "痛 SIGNS?", "咳嗽 DISEASE?"]
        assert user.ask("state")["curve"] == [point]


def test_a_worse_model_is_drawn_but_makes_no_suggestions(tmp_path, trainer):
    with opened(tmp_path, terms(tmp_path, "左膝\tBODY\n痛\tSIGNS\n咳嗽\tSIGNS\n")) as user:
        user.check(12)
        state = user.retrain()
        assert (state["model"], state["curve"][0]["adopted"]) == (None, False)
        assert mentions(unseen(user)["note"])[-1] == "咳嗽 SIGNS?"


def test_the_list_keeps_its_other_types_and_teaches_only_if_it_finds_something(tmp_path, trainer):
    with opened(tmp_path, terms(tmp_path, "咳嗽\tOTHER\n")) as user:
        user.check(12)
        user.retrain()
        assert mentions(unseen(user)["note"]) == ["左膝 BODY?", "痛 SIGNS?", "咳嗽 OTHER?"]
    with opened(tmp_path, terms(tmp_path, "罕见\tOTHER\n")) as user:
        assert "--teacher" not in user.retrain()["command"] + "".join(trainer.flags)


def test_a_failure_is_shown_and_quotes_no_note(tmp_path, trainer, capsys):
    with opened(tmp_path) as user:
        user.check(12)
        for trainer.error, said in (
            (RunError("the loss diverged"), "the loss diverged"),
            (KeyError("左膝"), "retraining failed (KeyError)"),
        ):
            training = user.retrain()["training"]
            assert (training["state"], training["error"]) == ("failed", said)
        trainer.error = None
        assert user.retrain()["training"]["state"] == "idle"
    assert "左膝" not in capsys.readouterr().err


def test_the_note_that_would_teach_most_comes_next(tmp_path, trainer):
    with opened(tmp_path) as user:
        user.check(12)
    patient = next(e["meta"] for e in user.saved().values() if "set_aside" not in e["meta"])
    doubtful = {"id": "doubtful", **patient}
    with opened(tmp_path, records=[*notes(), {**doubtful, "text": "痛" * 20}]) as user:
        user.retrain()
        answer = unseen(user)
    assert (answer["note"]["id"], answer["reason"]) == ("doubtful", "instructive")


def test_a_slip_comes_back_once_but_not_in_dev(tmp_path, trainer):
    with opened(tmp_path) as user:
        shown = [user.note(each["key"]) for each in user.check(12)]
        slips = {each["is_dev"]: each for each in shown}
        for note in slips.values():
            wrong = entity(note["text"], "左膝", "SIGNS")
            user.save(note, entities=[wrong, *gold(note["text"])[1:2]])
        for note in (each for each in shown if each not in slips.values()):
            user.save(note, entities=gold(note["text"])[:2])  # All that the table can find.
        assert user.retrain()["counts"]["doubted"] == 1
        again = user.next()
        [doubt] = again["doubts"]
        assert (again["key"], doubt["kind"], doubt["text"]) == (slips[False]["key"], "type", "左膝")
        user.save(again)
        assert user.retrain()["counts"]["doubted"] == 0


@pytest.mark.slow
def test_a_real_model_learns_the_corrections_and_the_last_command_trains_auto(tmp_path):
    with opened(tmp_path, terms(tmp_path), records=notes(60)) as user:
        user.check(20)
        state = user.retrain()
        assert state["training"]["state"] == "idle" and state["curve"][0]["f1"] > 0.9
        note = unseen(user)["note"]
        assert mentions(note) == ["左膝 BODY?", "痛 SIGNS?", "咳嗽 SIGNS?"]
        user.save(note, "open", entities=[entity(note["text"], "痛", "DRAFT")])
    script, config, *flags = shlex.split(state["command"])
    assert (script, config) == (str(ROOT / "scripts/train.sh"), "auto")
    given = dict(each[2:].split("=") for each in flags)
    result = run_script("do_train", flagfile=config, auto_shares="quick=1,full=0,long=0", **given)
    assert result.code == 0 and "agree" not in result.out, result.err
    run = tmp_path / "labels-model-16"
    assert spanwise.Tagger.load(run).types == ("BODY", "SIGNS")
    assert read_json(run / "model/spanwise.json")["dev_scores"]["f1"] > 0.9
    dev = spanwise.read(run / "stages/dev.jsonl")
    assert [each.meta["set_aside"] for each in dev] == ["dev"] * 4
