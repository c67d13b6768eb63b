import datetime
import random

import openpyxl
import pytest

import spanwise
from spanwise import Document, InputError
from spanwise.text.dates import When, date_key, moved_cell, read_cell, with_dates


def column(*cells, key=None, order=None):
    notes = [Document("", meta={"记录日期": cell}) for cell in cells]
    return [each.date for each in with_dates(notes, key, order)]


@pytest.mark.parametrize(
    "cell",
    [
        *("2022/9/20", "2022.9.20", " ２０２２－０９－２０ ", "20220920", 20220920, 20220920.0),
        *("20220920103000", "2022-09-20 10:30:00.000", "2022-09-20T23:30:00+08:00"),
        *(
            "2022年9月20日",
            "2022年09月20日10时30分",
            "2022年9月20日 星期二",
            "二〇二二年九月二十日",
        ),
        *(44824, "44824.5", 1663632000000, datetime.date(2022, 9, 20), "20-SEP-22", "20-9月 -22"),
        *("9/20/2022 3:05 PM", "20.09.2022", "Sep 20, 2022", "Tue Sep 20 10:30:00 CST 2022"),
        "20-9月-22 08.30.00.000000 上午",
    ],
)
def test_a_cell_as_hospitals_export_it(cell):
    assert column(cell) == ["2022-09-20"]


def test_a_databases_zero_is_no_date():
    assert column("1900-01-01", "1970-01-01 08:00:00", "1970-01-02") == ["", "", "1970-01-02"]


def test_cells_agree_with_strftime_and_move_as_the_calendar_does():
    choose = random.Random(0)
    forms = ["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d %H:%M", "%d/%m/%Y", "%d-%b-%Y", "%B %d, %Y"]
    for _ in range(500):
        day = datetime.datetime(1950, 1, 1, 9) + datetime.timedelta(choose.randrange(30_000))
        form, days = choose.choice(forms), choose.randint(-400, 400)
        assert read_cell(day.strftime(form), "dmy") == When.of(day)
        moved = moved_cell(day.strftime(form), days, "dmy")
        assert datetime.datetime.strptime(moved, form).date() == (
            day.date() + datetime.timedelta(days)
        )


def test_a_workbooks_real_cells_and_their_times(tmp_path):
    book = openpyxl.Workbook()
    cells = [datetime.datetime(2022, 9, 20, 15, 5), datetime.date(2022, 9, 21), 44826]
    for row in [("Note Date", "text"), *((cell, "发热") for cell in cells)]:
        book.active.append(row)
    book.save(tmp_path / "notes.xlsx")
    notes = list(with_dates(spanwise.read(tmp_path / "notes.xlsx")))
    assert [each.date for each in notes] == ["2022-09-20", "2022-09-21", "2022-09-22"]
    assert [each.time for each in notes] == ["15:05:00", "", ""]


def test_other_rows_or_the_flag_settle_the_order():
    assert column("03/04/2019", "", "25/04/2019") == ["2019-04-03", "", "2019-04-25"]
    assert column("04/25/2019", "03/04/2019") == ["2019-04-25", "2019-03-04"]
    assert column("19/3/4", order="ymd") == ["2019-03-04"]
    for cells in (["03/04/2019", "2019-04-25"], ["25/04/2019", "03/04/2019", "04/25/2019"]):
        with pytest.raises(InputError, match="--date_order"):
            column(*cells)
    with pytest.raises(InputError, match="do not all fit --date_order mdy"):
        column("03/04/2019", "25/04/2019", order="mdy")


def test_what_is_chosen_or_unread_is_told():
    said = []
    with spanwise.listening(said.append):
        assert column("2019-02-30", "NULL", "2019-03", "3月5日") == ["", "", "2019-03", ""]
    assert [(each.kind, each.count) for each in said] == [("date_column", 0), ("date_unread", 2)]
    with pytest.raises(InputError, match="Name one of 记录日期"):
        column("2019-03-05", key="day")


def test_the_usual_column():
    assert date_key(["出生日期", "入院日期", "記錄時間"]) == "記錄時間"
    assert date_key(["CHARTTIME", "CHARTDATE"]) == "CHARTDATE"
    assert date_key(["birth_date", "update"]) is None
    assert date_key(["入院日期", "出院日期"]) is None
