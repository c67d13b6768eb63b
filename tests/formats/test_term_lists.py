import pytest

from spanwise import Document, InputError, Span
from spanwise.formats import ReadOptions
from spanwise.formats.terms import TermList

TERMS = "糖尿病\tDIS\n2型糖尿病\tDIS\n尿\tTEST\nCT\tTEST\nchest pain\tSIGN\nALL\tDIS\n"


@pytest.fixture
def find(write):
    def find(text, terms=TERMS, entities=()):
        term_list = TermList(write("terms.txt", terms), ReadOptions())
        found = term_list.annotate(Document(text, entities)).entities
        return [f"{span.type}:{span.text}" for span in found]

    return find


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2型糖尿病，查尿", ["DIS:2型糖尿病", "TEST:尿"]),
        ("糖尿\n病", ["DIS:糖尿\n病"]),
        ("复查CT及OCTA", ["TEST:CT"]),
        ("Chest  pain, no chest pains", ["SIGN:Chest  pain"]),
        ("all with ALL", ["DIS:ALL"]),
    ],
)
def test_matching(find, text, expected):
    assert find(text) == expected


def test_given_entities_win(find):
    assert find("糖尿病", entities=(Span(0, 1, "X"),)) == ["X:糖", "TEST:尿"]


@pytest.mark.parametrize(
    "terms",
    ["chest pain SIGN\n\n", "Type,Term\nSIGN,chest pain\n", "chest pain;SIGN\nchest pain;Z"],
)
def test_lists_as_people_write_them(find, terms):
    assert find("chest pain", terms) == ["SIGN:chest pain"]


@pytest.mark.parametrize(("terms", "cause"), [("", "no terms"), (TERMS + "rash\n", "terms.txt:7")])
def test_broken_lists(find, terms, cause):
    with pytest.raises(InputError, match=cause):
        find("rash", terms)
