"""Mentions with no offsets: where they land, and where they must not."""

import random
import re

import pytest

from spanwise.text.placing import Mention, place


def marked(text, *strings):
    """The text with each mention's own place in [], and its further ones in ()."""
    marks = []
    for at, further, _ in place(text, [Mention(each, "X") for each in strings]):
        for (start, end), signs in [*[(at, "[]")] * bool(at), *((at, "()") for at in further)]:
            marks += [(start, 1, -end, signs[0]), (end, 0, -start, signs[1])]
    for at, _, _, sign in sorted(marks, reverse=True):
        text = text[:at] + sign + text[at:]
    return text


@pytest.mark.parametrize(
    ("expected", "strings"),
    [
        ("[头痛]三天，今日(头痛)加重", ["头痛"]),
        ("(头痛)，[发热]，又[头痛]", ["发热", "头痛"]),
        ("[头痛]，又[头痛]", ["头痛", "头痛"]),
        ("[高血压性心脏病]，[高血压]十年", ["高血压", "高血压性心脏病"]),
        ("[[左肺]上叶癌]", ["左肺", "左肺上叶癌"]),
        ("[肾]积水，肾上腺正常", ["肾"]),
        ("复查[ＣＴ]及[頭顱]\U00020000[m r\r\ni]", ["ct", "头颅", "MRI"]),
        ("all of them had [ALL]", ["ALL"]),
        ("[Gout] and (gout)", ["gout"]),
        ("the heart and the [ear]", ["ear"]),
        ("CA125 and [CA]", ["CA"]),
        ("[WBC]5.6，[CEA]12ng/ml", ["WBC", "CEA"]),
        ("1.2CM，12CM，[2CM]", ["2CM"]),
        ("[DM] and the [(DM) gene]", ["DM", "DM gene"]),
        ("[Denys - Drash syndrome]", ["Denys-Drash syndrome"]),
        ("a [non small cell carcinoma]", ["the non-small-cell carcinomas"]),
        ("[Iron deficiency anaemia]", ["iron deficiency anemia"]),
        ("[Crohn's disease]", ["Crohn disease"]),
        ("[右胸腔积液]", ["右侧胸腔积液"]),
        ("患[高血压]十年", ["高血压病"]),
        ("[breast and ovarian cancer]", ["breast cancer"]),
        ("[左、右心室]扩大", ["左心室"]),
    ],
)
def test_a_mention_lands_where_a_reader_would_put_it(expected, strings):
    assert marked(re.sub(r"[\[\]()]", "", expected), *strings) == expected


@pytest.mark.parametrize(
    ("text", "string"),
    [
        ("the heart", "ear"),
        ("BRCA1", "BRCA"),
        ("naïve", "na"),
        ("hypotension", "hypertension"),
        ("atypical", "typical"),
        ("右侧胸腔积液", "左侧胸腔积液"),
        ("肝脏左叶囊肿", "肝脏右叶囊肿"),
        ("甲状腺乳头状瘤", "甲状腺乳头状癌"),
        ("慢性乙型肝炎", "慢性丙型肝炎"),
        ("淋巴结未肿大", "淋巴结肿大"),
        ("肺及纵隔未见转移", "肺转移"),
        ("胸闷、腹痛", "胸痛"),
        ("心脏彩超正常", "心脏病"),
        ("左手麻木", "手术"),
        ("diabetes mellitus type 1 with coma", "diabetes mellitus type 2 with coma"),
        ("chronic hepatitis B virus infection", "chronic hepatitis C virus infection"),
        ("头痛", ""),
        ("头痛。", "，"),
        ("", "头痛"),
        ("A long sentence that the model gave back whole, as if it were one disease's name.",) * 2,
    ],
)
def test_a_mention_that_the_text_does_not_have_is_not_placed(text, string):
    assert marked(text, string) == text


def test_wrong_offsets_choose_the_nearest_occurrence():
    text = "头痛，" * 5
    assert [place(text, [Mention("头痛", "X", near)])[0].place for near in (-9, 7, 99)] == [
        (0, 2),
        (6, 8),
        (12, 14),
    ]


def test_mentions_listed_in_full_and_in_order_are_put_back_exactly():
    words = ["头痛", "偏头痛", "头", "fever", "hay fever", "ever", "CT", "\U00020bb7病"]
    for seed in range(300):
        draw, text, spans = random.Random(seed), "", []
        for word in draw.choices(words, k=draw.randint(1, 12)):
            text += draw.choice(["，", "; ", "\ud800 与", "however, "])
            spans.append((len(text), len(text) + len(word)))
            text += f"{word}。"
        placings = place(text, [Mention(text[start:end], "X") for start, end in spans])
        assert [each.place for each in placings] == spans, seed
