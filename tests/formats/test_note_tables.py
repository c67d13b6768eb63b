import pytest
from summaries import kinds, texts

from spanwise import InputError

CLEAN = 'id,text,blood\na1,"rash,\nno fever",O\na2,头痛,B\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        'ID;Text;blood\na1;"rash,\nno fever";O\n;;\n\na2;头痛;B',
        'id\ttext\tblood\t\na1\t"rash,\nno fever"\tO\t\na2\t头痛\tB\t\n',
        'id, text, blood\na1, "rash,\nno fever", O\na2, 头痛, B\n',
        "Notes\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
    ],
)
def test_the_same_notes_however_they_are_saved(read, content):
    corpus = read("a.csv", content)
    assert [(document.id, document.text, document.meta) for document in corpus.documents] == [
        ("a1", "rash,\nno fever", {"blood": "O"}),
        ("a2", "头痛", {"blood": "B"}),
    ]
    assert (corpus.format, corpus.labelled) == ("notes", False)


def test_chosen_columns(read):
    content = "住院号,主诉,x,x\n007,头痛,1,2\n008,,3\n"
    with pytest.raises(InputError, match="--text_column"):
        read("a.csv", content)
    with pytest.raises(InputError, match="no column is named 'body'"):
        read("a.csv", content, text_column="body")
    corpus = read("a.csv", content, text_column="主诉", id_column="住院号")
    assert [(document.id, document.text, document.meta) for document in corpus.documents] == [
        ("007", "头痛", {"x": "1", "x_4": "2"}),
        ("008", "", {"x": "3", "x_4": ""}),
    ]


def test_a_column_given_by_number_has_no_header(read):
    assert texts(read("a.csv", "7,a rash\n8,a cough\n", text_column="2")) == ["a rash", "a cough"]


def test_a_tsv_without_quoting(read):
    assert texts(read("a.tsv", 'id\ttext\n1\t"ouch" he said\n')) == ['"ouch" he said']


def test_a_note_longer_than_the_default_limit_of_csv(read):
    assert texts(read("a.csv", "id,text\n1," + "no " * 50_000)) == ["no " * 50_000]


def test_a_column_of_labels_is_not_ignored_in_silence(read):
    assert kinds(read("a.csv", 'text,label\na rash,"[[2, 6, ""S""]]"\n')) == ["labels_unread"]


@pytest.mark.parametrize("row", ["2,rash, no fever", '2,"never closed\n3,more', "2"])
def test_faults_name_their_line(read, row):
    with pytest.raises(InputError, match=r"a\.csv:4: "):
        read("a.csv", f'id,text\n1,"two\nlines"\n{row}\n')
