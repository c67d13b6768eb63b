"""Identifiers are planted in every field of every format, and none may come out in any byte."""

import csv
import json
import random
import re
import string
import zipfile
from typing import NamedTuple

import docx
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from support import run_command

import spanwise
from spanwise import Document, Relation, Span
from spanwise.formats import FORMATS, READABLE_FORMATS, WRITABLE_FORMATS


class Planted(NamedTuple):
    name: str
    doctor: str
    english: str
    number: str
    phone: str
    resident: str
    email: str
    day: str

    @classmethod
    def drawn(cls, seed):
        draw = random.Random(seed)

        def some(alphabet, count):
            return "".join(draw.choices(alphabet, k=count))

        return cls(
            draw.choice("赵钱孙吴郑冯") + some("婉璐琪骏昊彤", 2),
            draw.choice("蒋沈韩秦许吕") + some("铭睿妍磊鑫瑶", 2),
            draw.choice(["Thaddeus Okonkwo", "Marisol Vandermeer", "Ingrid Szymanski"]),
            f"7{some(string.digits, 7)}",
            f"139{some(string.digits, 8)}",
            f"430524198{some('012345', 1)}0917{some(string.digits, 4)}",
            f"{some('qwxz', 7)}@example.org",
            f"2021-{draw.randint(10, 12)}-{draw.randint(13, 28)}",
        )

    @property
    def text(self):
        return (
            f"姓名：{self.name}，住院号：{self.number}，电话：{self.phone}，身份证号：{self.resident}。"
            f"{self.day}发热，{self.name}咳嗽。主治医师：{self.doctor}。{self.email}。"
        ) + (self.english and f"Seen by Dr. {self.english}.")

    @property
    def remark(self):
        return f"{self.name} {self.phone} {self.day} {self.english} {self.email} {self.resident}"

    @property
    def stem(self):
        return f"{self.name}_{self.number}_{self.english}_{self.day}"

    @property
    def columns(self):
        own = {"patient": self.number, "姓名": self.name, "remark": self.remark}
        own["date"] = f"{self.day} {self.doctor}"
        return {**own, "unkept": self.remark, self.doctor: self.phone}

    @property
    def places(self):
        starts = ((self.text.index(word), word, kind) for word, kind in self.mentions)
        return [(start, start + len(word), kind, word) for start, word, kind in starts]

    @property
    def tokens(self):
        return tuple(found.span() for found in re.finditer(r"[!-~]+|\S", self.text))

    @property
    def mentions(self):
        return [(self.name, "PERSON"), ("发热", "SIGN")]

    def document(self):
        (*name, _), (*sign, _) = self.places
        start = self.text.index(self.day)
        evidence = {
            "comment": self.remark,
            "date": {"cue": self.day, "start": start, "end": start + len(self.day)},
            self.name: [{"phone": int(self.phone), "seen": self.day}],
        }
        attributes = {"date": self.day, "by": self.doctor, self.name: self.phone}
        first = Span(name[0], name[1], self.name, codes=(self.number, self.resident))
        second = Span(*sign, attributes=attributes, evidence=evidence)
        meta = {**self.columns, "remark": {self.name: [self.remark, int(self.phone)]}}
        link = (Relation(first, second, self.doctor),)
        return Document(self.text, (first, second), self.stem, self.tokens, meta, relations=link)


def lines(path, *records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def table(path, *rows):
    with path.open("w", encoding="gb18030", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def note_rows(planted):
    row = [planted.stem, *planted.columns.values(), planted.text]
    return [[planted.remark], [], ["id", *planted.columns, "text"], row]


def workbook(path, planted):
    book = openpyxl.Workbook()
    book.active.title, book.properties.creator = planted.name, planted.doctor
    for row in note_rows(planted):
        book.active.append(row)
    book.create_sheet(planted.doctor).append([planted.phone])
    book.save(path)
    return path


def word_file(path, planted):
    document = docx.Document()
    document.add_paragraph(planted.text)
    document.sections[0].header.paragraphs[0].text = planted.remark
    document.core_properties.author, document.core_properties.title = planted.doctor, planted.remark
    document.save(str(path))
    return path


def write_input(kind, folder, planted):
    """Returns the path to give, and the flags that it needs."""
    path, text, places = folder / planted.stem, planted.text, planted.places
    own = {"id": planted.stem, **planted.columns}
    tags = ["O"] * len(text)
    for start, end, name, _ in places:
        tags[start:end] = [f"B-{name}", *[f"I-{name}"] * (end - start - 1)]
    tokens, tags = zip(*((text[start:end], tags[start]) for start, end in planted.tokens))
    spans = [dict(zip(("start", "end", "type", "text"), each)) for each in places]
    json_records = {
        "token_json": {"tokens": tokens, "ner_tags": tags, "text": text},
        "json_spans": {"text": text, "found": spans},
        "cluener": {"text": text, "label": {k: {w: [[a, b - 1]]} for a, b, k, w in places}},
        "cmeee": {
            "text": text,
            "entities": [
                {"start_idx": a, "end_idx": b - 1, "type": k, "entity": w} for a, b, k, w in places
            ],
        },
        "ccks2019": {
            "originalText": text,
            "entities": [{"start_pos": a, "end_pos": b, "label_type": k} for a, b, k, _ in places],
        },
    }
    cells, header = [*own.values(), text], [*own, "text"]
    tables = {
        "notes": note_rows(planted),
        "json_rows": [[*header, "entities"], [*cells, json.dumps(spans)]],
        "tagged_lines": [[*header, "tags"], [*own.values(), " ".join(tokens), " ".join(tags)]],
        "entity_rows": [[*header, "start", "end", "type"], *([*cells, *p[:3]] for p in places)],
    }
    keep = ["--by=patient", "--keep=remark", "--keep=姓名", "--keep=id"]
    if kind in json_records:
        return lines(path.with_suffix(".jsonl"), {**own, **json_records[kind]}), keep
    if kind in tables:
        return table(path.with_suffix(".csv"), *tables[kind]), [*keep, "--encoding=gb18030"]
    if kind == "sheet":
        rows = [*header, "signs"], [*cells, f"发热,{planted.name}{planted.phone}"]
        flags = [*keep, "--mentions_from=signs=SIGN", "--encoding=gb18030"]
        return table(path.with_suffix(".csv"), *rows), flags
    if kind == "xlsx":
        return workbook(path.with_suffix(".xlsx"), planted), keep
    if kind == "partitioned":
        (path / f"patient={planted.number}").mkdir(parents=True)
        rows = pyarrow.table({"text": [text], "remark": [planted.remark], "姓名": [planted.name]})
        pyarrow.parquet.write_table(rows, path / f"patient={planted.number}" / "0.parquet")
        return path, keep
    if kind in ("docx", "text_files", "ccks2017"):
        (path / planted.name).mkdir(parents=True)
        (path / planted.name / f"{planted.phone}.bak").write_text(planted.phone)
        file = path / planted.name / planted.stem
        if kind == "docx":
            word_file(file.with_suffix(".docx"), planted)
        elif kind == "ccks2017":
            file.with_suffix(".txtoriginal.txt").write_text(text, "utf-8")
            rows = "".join(f"{w}\t{a}\t{b - 1}\t{k}\n" for a, b, k, w in places)
            file.with_suffix(".txt").write_text(rows, "utf-8")
        else:
            file.with_suffix(".txt").write_text(text, "utf-8")
        return path, ["--by=folder"]
    if kind in ("text", "inline"):
        marked = text.replace("发热", "<SIGN>发热</SIGN>") if kind == "inline" else text
        path.with_suffix(".txt").write_text(marked, "utf-8")
        return path.with_suffix(".txt"), ["--by=id", f"--from={kind}"]
    format = FORMATS[kind]
    path = path if format.is_folder else path.with_suffix(format.suffixes[0])
    document = planted.document()
    with spanwise.listening(lambda _: None):
        spanwise.write([document], path, kind)
    return path, keep if kind in ("jsonl", "parquet", "doccano", "label_studio") else ["--by=id"]


def leaks(planted, folder, *messages):
    """In any name or byte below the folder, in any encoding that Spanwise writes."""
    seen = [each.encode() for each in messages]
    for path in folder.rglob("*"):
        seen += [path.name.encode(), path.read_bytes() if path.is_file() else b""]
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                seen += map(book.read, book.namelist())
        elif path.suffix == ".parquet":
            seen.append(str(pyarrow.parquet.read_table(path).to_pylist()).encode())
    everything = b"\n".join(seen)
    words = {*planted, planted.name[1:], planted.doctor[1:], *planted.english.split()} - {""}
    return {
        word
        for word in words
        for form in (word, json.dumps(word)[1:-1], " ".join(word), "\n".join(word))
        if form.encode() in everything
    }


def deidentify(tmp_path, notes, *flags, output="safe.jsonl"):
    out = tmp_path / "out"
    arguments = [f"--output={out / output}", f"--key={tmp_path / 'key'}", *flags]
    return run_command("deidentify", notes, f"--sample={out / 'sample.xlsx'}", *arguments), out


@pytest.mark.parametrize("kind", [*READABLE_FORMATS, "xlsx", "docx", "partitioned"])
def test_none_comes_out_of_any_format(kind, tmp_path):
    for seed in range(2):
        planted, folder = Planted.drawn(f"{kind}{seed}"), tmp_path / str(seed)
        folder.mkdir()
        if kind in ("paired", "columns", "tagged_lines"):  # In Chinese, they keep no spaces.
            planted = planted._replace(english="")
        notes, flags = write_input(kind, folder, planted)
        assert len(leaks(planted, folder)) >= 2
        result, out = deidentify(folder, notes, *flags)
        assert result.code == 0, result.err
        assert not leaks(planted, out, result.out, result.err)
        safe = spanwise.read(out / "safe.jsonl", wanted="either")
        assert "发热" in "".join(each.text for each in safe)
        given = [span.text for each in safe for span in each.entities if span.type == "SIGN"]
        unlabelled = ("notes", "text", "text_files", "xlsx", "docx", "partitioned")
        assert given == ([] if kind in unlabelled else ["发热"])


@pytest.mark.parametrize("to", sorted({*WRITABLE_FORMATS, "notes"} - {"omop"}))
def test_none_goes_into_any_format(to, tmp_path):
    planted = Planted.drawn(to)
    notes, flags = write_input("jsonl", tmp_path, planted)
    name = "safe.parquet" if to == "parquet" else "safe"
    result, out = deidentify(tmp_path, notes, f"--to={to}", *flags, output=name)
    assert result.code == 0, result.err
    assert not leaks(planted, out, result.out, result.err)


@pytest.mark.parametrize("fault", ["no_header", "lone_labels", "bad_line", "passed_over", "tag"])
def test_none_is_in_an_error_unless_asked_for(fault, tmp_path):
    planted, notes = Planted.drawn(fault), tmp_path / "notes"
    notes.mkdir()
    file, flags = notes / planted.stem, ["--by=id"]
    if fault == "no_header":
        prose = "患者发热三天，伴咳嗽、咳痰，无胸痛。"
        names = [planted.name, planted.english, planted.doctor]
        table(file.with_suffix(".csv"), names, *[["1", prose, prose]] * 3)
        flags += ["--from=notes", "--encoding=gb18030"]
    elif fault == "lone_labels":
        file.with_suffix(".ann").write_text("T1\tSIGN 0 2\t发热\n", "utf-8")
    elif fault == "tag":
        file.with_suffix(".txt").write_text(
            "<SIGN>咳嗽</SIGN><Okonkwo><SIGN>发热</Okonkwo>", "utf-8"
        )
        flags += ["--from=inline"]
    else:
        entity = {"start": 0, "end": 99, "type": planted.english}
        lines(file.with_suffix(".jsonl"), {"text": "x"}, {"text": "x", "entities": [entity]})
        flags += ["--skip_bad"] if fault == "passed_over" else []
    result, out = deidentify(tmp_path, notes, *flags)
    assert result.code == (0 if fault == "passed_over" else 2)
    assert "input, file 1" in result.err
    assert not leaks(planted, out, result.out, result.err)
    assert planted.name in deidentify(tmp_path, notes, "--show_names", *flags)[0].err
