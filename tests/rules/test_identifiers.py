"""`rules:identifiers`: what it finds and spares, how a chain joins, and the score of cover."""

import json
import pickle
import random
from pathlib import Path

import pytest
from support import run_command

import spanwise
from spanwise import Document, Span, Tagger
from spanwise.rules.identifiers import TYPES, Known, column_type, joined
from spanwise.rules.identifiers.names import chinese_names
from spanwise.rules.identifiers.note import Note
from spanwise.rules.identifiers.words import SOURCES, pattern
from spanwise.scoring.cover import leaked
from spanwise.steps import Step

FIXTURES = Path(__file__).parents[1] / "fixtures"
CASES = FIXTURES / "cases" / "identifiers.jsonl"
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load("rules:identifiers")


def found(tagger, text, **meta):
    return [(e.type, e.text) for e in tagger.tag([Document(text, meta=meta)])[0].entities]


def misses(tagger, path, change=str):
    """The identifiers that leak, and the look-alikes that are touched."""
    leaks, harms = [], []
    for gold in spanwise.read(path):
        [tagged] = tagger.tag([change(gold.text)])
        leaks += [span.text for span in leaked(gold, tagged)]
        covered = {at for span in tagged.entities for at in range(span.start, span.end)}
        harms += [k["text"] for k in gold.meta["keep"] if covered & {*range(k["start"], k["end"])}]
    return leaks, harms


@pytest.mark.parametrize("change", [str, lambda text: text.translate(FULL_WIDTH)])
def test_the_cases_are_covered_in_any_width(tagger, change):
    assert misses(tagger, CASES, change) == ([], [])


def test_notes_in_other_styles(tagger):
    leaks, harms = misses(tagger, FIXTURES / "identifier_notes.jsonl")
    assert set(leaks) <= {"鞠躬", "思涵", "陈大为", "沪昆高速金华段", "庄严"}
    assert len(harms) <= 2


def test_every_list_and_pattern_compiles():
    rows = [(prefix, line) for prefix, source in SOURCES.items() for line in source.splitlines()]
    names = {prefix + line.split("\t")[0] for prefix, line in rows if "\t" in line}
    assert not [name for name in names if pattern(name).fullmatch("\0")]
    assert ".*" not in SOURCES["zh "]  # From each place in a long line, it would read to the end.


@pytest.mark.parametrize(
    "text, kind, mention",
    [
        ("身份证11010519491231002１", "ID", "11010519491231002１"),  # A wrong check digit.
        ("留110105 1949-12-31 002X", "ID", "110105 1949-12-31 002X"),
        ("联系138-0013-8000", "PHONE", "138-0013-8000"),
        ("见http://a.example/b?c=1。", "EMAIL", "http://a.example/b?c=1"),
        ("89岁与90岁", "AGE", "90岁"),
        ("2019年确诊，2020年3月复发，3天前发热", "DATE", "2020年3月"),
        ("末次化疗时间2012.10。", "DATE", "2012.10"),
        ("患者王小明骨折", "NAME", "王小明"),
        ("在当地医院及唐县康济医院就诊", "ORGANISATION", "唐县康济医院"),
        ("体重65，0512-66851723", "PHONE", "0512-66851723"),
        ("值班：孙连科", "NAME", "孙连科"),
        ("患者：艾克拜尔", "NAME", "艾克拜尔"),
        ("称王亚妹已于上周回家", "NAME", "王亚妹"),
        ("患者俄的么子外，彝族，35岁", "NAME", "俄的么子外"),
        ("秉文主任查房", "NAME", "秉文"),
        ("在富士康上夜班", "ORGANISATION", "富士康"),
        ("系云帆数据（杭州）有限公司", "ORGANISATION", "云帆数据（杭州）有限公司"),
        ("独居于龙湖春森彼岸。", "ADDRESS", "龙湖春森彼岸"),
        ("见（2021）病解字第36号", "ID", "（2021）病解字第36号"),
        ("seen on Tuesday 4/18", "DATE", "4/18"),
        ("a woman, lisa s., has asthma", "NAME", "lisa s."),
        (
            "treated at good samaritan hospital for sepsis",
            "ORGANISATION",
            "good samaritan hospital",
        ),
        ("John Smith's procedure for Lou Gehrig's disease", "NAME", "John Smith"),
        ("Vitamin D. History of MS. Seen by Dr. Quist", "NAME", "Dr. Quist"),
    ],
)
def test_one_find(tagger, text, kind, mention):
    assert found(tagger, text) == [(kind, mention)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ud800\0𠀀",
        "姓名：不详 住址：不详 患者：神志清 家属：表示理解 医师签名： 日期：",
        "HBV-DNA 1250000 IU/ml，批号20190301A，rs80357906，I25.103，21号染色体，肝素12500U",
        "予长春瑞滨及云南白药，马赛克灌注，胃右动脉附近，于心内科住院，为煤矿工人",
        "其母高龄，哥哥白癜风，妹妹房颤。麻醉：全麻，陪护一人，助手扶镜",
        "向医生诉头晕，经主任同意予白术、徐长卿10g及美罗华，巴宾斯基征阴性，骨小梁稀疏",
    ],
)
def test_medicine_survives(tagger, text):
    assert found(tagger, text) == []


def test_a_list_of_staff_is_read_once():
    assert len(list(chinese_names(Note("王芳医生 李明医生 " * 50)))) <= 200


def test_a_wrapped_line_hides_nothing(tagger):
    first = "患者三天前无明显诱因出现上腹部疼痛伴有恶心呕吐，由其子欧阳"
    second = "建国送来我院就诊，当时留下的联系方式为他本人的手机137073"
    assert found(tagger, f"{first}\n{second}\n94628。") == [
        ("NAME", "欧阳\n建国"),
        ("PHONE", "137073\n94628"),
    ]


def test_a_records_own_columns_are_found_in_part_too(tagger):
    text = "志远好转，宁 志 远签字，老宁，2031 8846，健在，内科"
    meta = {"患者姓名": "宁志远", "住院号": 20318846.0, "父亲": "健在", "科室": "内科"}
    mentions = [mention for _, mention in found(tagger, text, **meta)]
    assert mentions == ["志远", "宁 志 远", "老宁", "2031 8846"]


@pytest.mark.parametrize(
    "text, meta, mentions",
    [
        ("肌张力正常，张力来了", {"姓名": "张力"}, ["张力"]),
        ("Wilson's disease. Zyx's test. Wilson", {"name": "Wilson, Zyx"}, ["Zyx", "Wilson"]),
        ("1001ml，21001，0.1001，即1001。", {"patient_id": 1001}, ["1001"]),
        ("2019年确诊", {"patient_id": 2019}, []),
    ],
)
def test_what_is_known_spares_words_amounts_and_eponyms(tagger, text, meta, mentions):
    assert [mention for _, mention in found(tagger, text, **meta)] == mentions


def test_a_patients_memory_merges_pickles_and_knows_the_same_person():
    first, second = Known(), Known()
    first.add("赵立勤", "NAME")
    for number in range(100):
        second.add(f"B23-{number:05}", "ID")
    second.sweep(Document("b2300007"))
    first.update(pickle.loads(pickle.dumps(second)))
    swept = first.sweep(Document("立勤的B23 00042"))
    assert [span.text for span in swept.entities] == ["立勤", "B23 00042"]
    assert first.person("立勤") == first.person("趙 立勤") != first.person("赵立")


def test_column_types():
    kinds = {"主治医师": "NAME", "PatientName": "NAME", "手机号码": "PHONE", "MRN": "ID"}
    others = dict.fromkeys(["诊断名称", "drug_name", "toxicity", "ethnicity", "序号", "mother"])
    assert {name: column_type(name) for name in {**kinds, **others}} == {**kinds, **others}


def test_joining_covers_the_same_characters_with_no_overlap():
    draw = random.Random(0)
    for _ in range(300):
        starts = [draw.randrange(30) for _ in range(draw.randrange(8))]
        spans = [Span(at, at + draw.randint(1, 6), draw.choice(TYPES)) for at in starts]
        covered = [at for span in joined(spans) for at in range(span.start, span.end)]
        assert covered == sorted({at for span in spans for at in range(span.start, span.end)})


@pytest.mark.parametrize("is_first", [True, False])
def test_a_chain_joins_and_renames_in_either_order(tmp_path, is_first):
    rows = "王小明甲乙\tPER\n乙丙\tNAME\n蓬莱\tLOC\n汉语\tMISC\n患者王\tSIGN\n头痛\tSIGN\n"
    (tmp_path / "rules.tsv").write_text(f"pattern\ttype\n{rows}", encoding="utf-8")
    steps = ["rules:identifiers", f"patterns:{tmp_path}/rules.tsv"][:: 1 if is_first else -1]
    tagger = Tagger.load(steps[0], then=steps[1:])
    assert found(tagger, "患者王小明甲乙，蓬莱，汉语，头痛") == [
        ("NAME", "王小明甲乙"),
        ("ADDRESS", "蓬莱"),
        ("SIGN", "头痛"),
    ]
    assert ("NAME", "王小明") in found(tagger, "患者王小明，男")  # Whatever else has its start.
    assert set(tagger.types) == {*TYPES, "SIGN"}


class NewsTagger(Step):
    types = ("PER",)

    def apply(self, documents, lowest):
        def spans(text):
            places = ((text.index(name), name) for name in ("Cushing", "Losartan", "Quorra"))
            return [Span(at, at + len(name), "PER", score=0.9) for at, name in places]

        return [each.with_entities(spans(each.text)) for each in documents]

    def describe(self):
        return {}


def test_a_models_names_are_found_again_and_its_eponyms_are_spared(tagger):
    chain = Tagger([*tagger.steps, NewsTagger()])
    text = "Cushing's syndrome, on Losartan. Quorra agrees, and so QUORRA stays."
    assert found(chain, text) == [("NAME", "Quorra"), ("NAME", "QUORRA")]


def test_score_gives_the_cover(tmp_path):
    text = "王小明 138-0013"
    gold = [Document(text, (Span(0, 3, "NAME"), Span(4, 12, "PHONE")))] * 2 + [Document("头痛")]
    predicted = [
        Document(text, (Span(0, 3, "ID"), Span(4, 7, "ID"), Span(8, 12, "ID"))),
        Document(text, (Span(0, 2, "NAME"), Span(4, 12, "PHONE"))),
        Document("头痛", (Span(0, 1, "DATE"),)),
    ]
    for name, documents in (("gold", gold), ("found", predicted)):
        spanwise.write(documents, tmp_path / f"{name}.jsonl")
    printed = run_command("score", tmp_path / "gold.jsonl", tmp_path / "found.jsonl")[1]
    assert all(share in printed for share in ("(3 of 4)", "(2 of 3)", "(1 of 1)"))
    cover = json.loads(json.dumps(spanwise.score(gold, predicted).to_dict()))["identifiers"]
    assert (cover["covered_share"], cover["clean_notes"]) == (0.75, 2)
    news = [Document(text, (Span(0, 3, "NAME"), Span(4, 7, "TITLE")))]
    assert "identifiers" not in spanwise.score(news, news).to_dict()


def test_clinical_entities_are_not_touched(tagger, corpora):
    gold = spanwise.read(corpora / "yidu-notes" / "dev.jsonl")
    touched = [
        span.text
        for note, tagged in zip(gold, tagger.tag([each.text for each in gold]))
        for span in note.entities
        if any(each.start < span.end and span.start < each.end for each in tagged.entities)
    ]
    assert touched == []
