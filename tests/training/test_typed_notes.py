"""What a model learns about how notes are typed, from training to tagging."""

import json
import pickle

import pytest
from support import read_json, run_command, run_script

import spanwise
from spanwise import Tagger

WORDS = [("左膝", "BODY"), ("咳嗽", "SIGNS"), ("糖尿病", "DISEASE"), ("头颅CT", "CHECK")]
FILLERS = ["患者", "今日", "，", "没有"]
PAIRS = [
    [(before, None), WORDS[first], (after, None), WORDS[second]]
    for before in FILLERS
    for after in FILLERS
    for first in range(4)
    for second in range(4)
]


def train(folder, name, content, **flags):
    file = folder / name
    file.write_text(content, encoding="utf-8")
    flags = {"backbone": "word2vec", "head": "crf", "head_learning_rate": 0.1, **flags}
    result = run_script(
        "do_train", output_dir=folder / "run", train_file=file, dev_file=file, **flags
    )
    assert result.code == 0, result.err
    return folder / "run", result.err


def records(wrap=lambda word: word):
    lines = []
    for words in PAIRS:
        text, entities = "", []
        for word, kind in words:
            start, text = len(text), text + (wrap(word) if kind else word)
            entities += [{"start": start, "end": len(text), "type": kind}] if kind else []
        lines.append(json.dumps({"text": text, "entities": entities}))
    return "\n".join(lines)


def mentions(tagger, text):
    return [span.text for span in tagger.tag([text])[0].entities]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("typed"), "a.jsonl", records())[0]


def test_other_forms_score_alike_and_keep_their_own_mentions(run):
    clean, typed = Tagger.load(run).tag(["没有头颅CT，咳嗽", "沒有頭顱ｃt,咳嗽"])
    assert [span.text for span in typed.entities] == ["頭顱ｃt", "咳嗽"]
    assert [span.score for span in typed.entities] == [span.score for span in clean.entities]


def test_a_line_break_ends_an_entity_unless_overridden(run, tmp_path):
    assert not any("\n" in each for each in mentions(Tagger.load(run), "患者糖\n尿病"))
    assert mentions(Tagger.load(run), "左膝\r\n咳嗽") == ["左膝", "咳嗽"]
    ignoring = pickle.loads(pickle.dumps(Tagger.load(run, line_breaks="ignore")))
    assert mentions(ignoring, "患者糖\n尿病") == ["糖\n尿病"]
    spanwise.write([spanwise.Document("患者糖\n尿病")], tmp_path / "a.jsonl")
    result = run_command("tag", run, tmp_path / "a.jsonl", "--line_breaks=ignore")
    assert [each["text"] for each in json.loads(result.out)["entities"]] == ["糖\n尿病"]


def test_wrapped_text_teaches_that_a_line_break_is_nothing(tmp_path):
    run, err = train(tmp_path, "a.jsonl", records(lambda word: f"{word[0]}\n{word[1:]}"))
    assert "A line break is ignored" in err
    assert mentions(Tagger.load(run), "患者糖尿\n病") == ["糖尿\n病"]
    assert read_json(run / "model" / "text_rules.json")["line_breaks"] == "ignore"


def test_a_model_of_segmented_words_tags_raw_text(tmp_path):
    sentences = (
        "".join(f"{word}\t{f'B-{kind}' if kind else 'O'}\n" for word, kind in words)
        for words in PAIRS
    )
    run, err = train(tmp_path, "a.conll", "\n".join(sentences))
    assert "segmented" in err
    assert mentions(Tagger.load(run), "患者糖尿病，左膝") == ["糖尿病", "左膝"]
