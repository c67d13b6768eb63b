"""A step that will have nothing to work on says so at once."""

import pickle

import pytest
from support import run_command

from spanwise import Document, InputError, Span, Tagger
from spanwise.steps import Step


class Idle(Step):
    def __init__(self, types=(), works_on=()):
        self.types, self.works_on = types, works_on

    def apply(self, documents, lowest):
        return list(documents)

    def describe(self):
        return {}


DRUGS, TESTS, ON_DRUGS = Idle(("DRUG",)), Idle(("TEST", "SIGN")), Idle(works_on=("DRUG", "DOSE"))


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([TESTS, ON_DRUGS], "b works on DOSE, DRUG, but the steps before it find only SIGN, TEST"),
        ([TESTS, ON_DRUGS, DRUGS], "Put it after c"),
    ],
)
def test_a_chain_that_cannot_work_is_refused_when_it_is_made(steps, said):
    with pytest.raises(InputError, match=said):
        Tagger(steps, "abc"[: len(steps)])


@pytest.mark.parametrize(
    ("steps", "names", "warnings"),
    [
        ([TESTS, DRUGS, ON_DRUGS, Idle()], "abcd", 0),
        ([DRUGS, ON_DRUGS, TESTS], "abc", 0),
        ([DRUGS, Idle(), TESTS, Idle()], "abcb", 0),
        ([DRUGS, Idle(), TESTS], "abc", 1),
    ],
)
def test_entities_that_come_too_late_for_a_step_get_a_warning(steps, names, warnings, capsys):
    Tagger(steps, names).tag(["nothing here"])
    said = capsys.readouterr().err
    assert said.count("warning") == said.count("b adds nothing") == warnings


@pytest.mark.parametrize(
    ("types", "said"),
    [
        ([], "there are none in the first 2,000 records"),
        (["drug"], "works on DOSE, DRUG, but there are only drug in"),
        (["TEST", "DRUG"], ""),
    ],
)
def test_an_input_without_a_steps_types_is_told_once(types, said, capsys):
    tagger = pickle.loads(pickle.dumps(Tagger([ON_DRUGS])))
    document = Document("aspirin", [Span(0, 7, name) for name in types])
    assert len(tagger.tag([document] * 2_001) + tagger.tag(["nothing here"])) == 2_002
    err = capsys.readouterr().err
    assert (said in err, err.count("warning")) == (True, bool(said))


def test_the_command_names_the_step(tmp_path):
    (tmp_path / "notes.txt").write_text("无咳嗽\n", encoding="utf-8")
    result = run_command("tag", "rules:status", tmp_path / "notes.txt")
    assert (result.code, "rules:status works on entities" in result.err) == (0, True)
