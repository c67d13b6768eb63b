"""`llm:FILE`, against a mock on the loopback address. No test connects to anything else."""

import json
import pickle
import random
import socket
import threading
from contextlib import ExitStack

import pytest
from language_model import HANG_UP, completion, listing, serving
from support import read_records, run_command

import spanwise
from spanwise import InputError, RunError, Tagger
from spanwise.bundle.steps import copy_steps
from spanwise.inference.chain import Chain
from spanwise.rules.llm import asking
from spanwise.rules.llm.prompts import tokens_in, windows
from spanwise.text.structure import Structure

NOTE, RIGHT = "诉头痛，伴发热。", listing("头痛", "发热")
FILLER = "一般情况可，饮食睡眠如常。"


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(asking, "_FIRST_WAIT", 0)
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(serving(answer))


def honest(note, *_):
    return listing(*(word for word in ("头痛", "发热") if word in note))


def found(step, text=NOTE):
    return [span.text for span in Tagger.load(step).tag([text])[0].entities]


@pytest.mark.parametrize(
    "content",
    [
        f"<think>Perhaps {listing('诉')}?</think>\n{RIGHT}",
        f"The template opened this thought. {listing('诉')}</think>{RIGHT}",
        f'As {{"entities": [...]}}:\n```json\n{RIGHT}\n```\nWith none, it is {{"entities": []}}.',
        json.dumps(json.loads(RIGHT)["entities"]),
        listing("头痛", "发热", type="sign"),
        listing("头痛", "腹泻", "发热", "__import__('os')", ".*", ""),
        RIGHT.replace("}]", ', "start": 0, "codes": ["X"]}, {"text": "诉", "type": "VERB"}, 7]'),
    ],
)
def test_a_reply_is_only_strings_to_look_for(serve, tmp_path, content):
    mock = serve(lambda *_: content)
    [document] = Tagger.load(mock.step(tmp_path)).tag([NOTE])
    assert [span.to_record() for span in document.entities] == [
        {"start": 1, "end": 3, "type": "SIGN", "text": "头痛"},
        {"start": 5, "end": 7, "type": "SIGN", "text": "发热"},
    ]
    assert (len(mock.requests), mock.headers[0]["path"]) == (1, "/v1/chat/completions")


@pytest.mark.parametrize(
    "fault",
    [
        (429, {}, ("Retry-After", "0")),
        (500, {"error": NOTE}),
        (200, {"choices": []}),
        (200, "<html>"),
        HANG_UP,
        completion(RIGHT[:50]),
        completion(listing("头痛"), "length"),
        completion(None),
        completion(listing(), "content_filter"),
        f"<think>{listing()}",
        "I cannot help with that.",
        '{"entities": ["头痛"]}',
        '{"entities": ' + "[" * 100_000,
    ],
    ids=lambda fault: str(fault)[:20] if fault is not HANG_UP else "hang up",
)
def test_a_fault_is_tried_again_and_is_never_a_note_with_no_entities(serve, tmp_path, fault):
    mock = serve(lambda note, attempt, _: fault if attempt < 3 or note != NOTE else RIGHT)
    assert found(mock.step(tmp_path)) == ["头痛", "发热"]
    with pytest.raises(RunError, match="record 0: .* last of 6 attempts") as raised:
        found(mock.step(tmp_path), "头痛")
    assert "头痛" not in str(raised.value)


def test_a_time_out_is_tried_again(serve, tmp_path):
    mock = serve(lambda note, attempt, _: RIGHT if attempt > 1 or mock.ended.wait(60) else HANG_UP)
    assert found(mock.step(tmp_path, timeout=0.2, attempts=100)) == ["头痛", "发热"]


@pytest.mark.parametrize("field", ["reasoning_effort", "chat_template_kwargs", "response_format"])
def test_a_field_that_a_server_refuses_is_left_out_from_then_on(serve, tmp_path, field):
    mock = serve(lambda _, __, request: (400, f"unknown {field}") if field in request else RIGHT)
    Tagger.load(mock.step(tmp_path, parallel=1)).tag([NOTE, f"{NOTE}。"])
    first, second, third = mock.requests
    assert first.keys() - second.keys() == first.keys() - third.keys() == {field}
    schema = first["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["entities"]["items"]["properties"]["type"]["enum"] == ["SIGN"]


@pytest.mark.parametrize(
    "refusal",
    [
        completion(listing(), prompt_tokens=2050),  # Ollama's silent cut.
        completion("{", "length"),
        (400, "the request exceeds the available context size"),
    ],
)
def test_a_window_that_is_too_much_for_the_server_is_asked_in_parts(serve, tmp_path, refusal):
    mock = serve(lambda note, *_: refusal if len(note) > 200 else honest(note))
    assert found(mock.step(tmp_path), f"头痛。{FILLER * 40}发热。") == ["头痛", "发热"]


def test_windows_hold_all_of_a_note_and_end_where_its_structure_does():
    note = f"现病史：{FILLER * 4}\n既往史：{FILLER * 4}"
    assert [note[start:][:3] for start, _ in windows(Structure(note), 90)] == ["现病史", "既往史"]
    for seed in range(100):
        draw = random.Random(seed)
        text = "".join(draw.choices(["痛", "pain", " ", "。", "\n", "1.", "，", "😀"], k=300))
        parts = [text[start:end] for start, end in windows(Structure(text), draw.randint(2, 50))]
        assert "".join("".join(parts).split()) == "".join(text.split())
        assert max(map(tokens_in, parts)) <= 50


def test_the_likest_examples_come_last_before_the_note(serve, tmp_path):
    texts = ["诉头痛两天", *(f"{each}月前咳嗽" for each in range(9))]
    records = [{"text": each, "entities": [{"text": each[1:3], "type": "SIGN"}]} for each in texts]
    (tmp_path / "few.jsonl").write_text("\n".join(map(json.dumps, records)))
    mock = serve(honest)
    step = mock.step(tmp_path, examples="few.jsonl")
    found(step)
    *others, example, reply, note = [each["content"] for each in mock.requests[0]["messages"]]
    assert (len(others), example, note) == (7, "诉头痛两天", NOTE)
    assert json.loads(reply) == json.loads(listing("头痛"))
    copy_steps(Chain.of(step), tmp_path / "bundle")
    assert sorted(path.name for path in tmp_path.glob("bundle/steps/1/*")) == [
        "few.jsonl",
        "llm.json",
    ]


def test_requests_run_side_by_side_in_bounded_number_and_keep_their_order(serve, tmp_path):
    together, inside, most = threading.Barrier(3, timeout=60), set(), []

    def answer(note, *_):
        inside.add(note)
        most.append(len(inside))
        together.wait()
        inside.remove(note)
        return listing(note[:3])

    notes = [f"痛{number:02}，" for number in range(12)]
    (tmp_path / "notes.txt").write_text("\n".join([*notes, "", notes[0]]), encoding="utf-8")
    step = serve(answer).step(tmp_path, parallel=3)
    tagged = spanwise.tag(step, tmp_path / "notes.txt", jobs=2, format="text").value
    assert ["".join(span.text for span in each.entities) for each in tagged[:13]] == [
        *(note[:3] for note in notes),
        "",
    ]
    assert (max(most), len(most)) == (3, 12)


def test_resume_pays_for_no_note_twice_and_the_job_ends_with_its_counts(serve, tmp_path):
    notes, output = tmp_path / "notes.txt", tmp_path / "out/tagged.jsonl"
    notes.write_text("".join(f"第{number}天，头痛。\n" for number in range(20)), encoding="utf-8")
    mock = serve(
        lambda note, n, _: (503, "") if "13" in note and n < 8 else listing("头痛", "腹泻")
    )
    command = ("tag", mock.step(tmp_path, parallel=1), notes, "--output", output, "--resume")
    stopped = run_command(*command)
    assert (stopped.code, f"{notes}:14: " in stopped.err, output.exists()) == (1, True, False)
    assert not any("头痛" in path.read_text("utf-8") for path in output.parent.iterdir())
    counts = "8 requests to the language model took 700 prompt tokens and 70 reply tokens"
    assert f"{counts}, with 1 retries and 7 unplaced mentions" in run_command(*command).err
    assert [len(record["entities"]) for record in read_records(output)] == [1] * 20
    assert sorted(mock.attempts.values()) == [1] * 19 + [8]
    assert not list(output.parent.glob(".*answers*"))


def test_notes_go_to_no_proxy_and_follow_no_redirect(serve, tmp_path, monkeypatch):
    other = serve(honest)
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url[: -len("/v1")])
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    mock = serve(lambda *_: (307, "", ("Location", f"{other.url}/chat/completions")))
    with pytest.raises(InputError, match="No redirect is followed"):
        found(mock.step(tmp_path))
    assert (len(mock.requests), other.requests) == (1, [])


@pytest.fixture
def network(monkeypatch):
    """Stands in for the resolver and for connecting: the answers to give, and what was dialled."""
    answers, dialled = [], []

    def resolve(host, port, **_):
        return [(0, 0, 0, "", (each, port)) for each in answers.pop(0).split()]

    def connect(address, timeout):
        dialled.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket, "create_connection", connect)
    return answers, dialled


def unserved(folder, **settings):
    given = {"url": "http://llm.example/v1", "model": "m", "types": ["SIGN"], "attempts": 1}
    (folder / "llm.json").write_text(json.dumps({**given, **settings}))
    return f"llm:{folder / 'llm.json'}"


@pytest.mark.parametrize(
    "addresses",
    [
        "203.0.113.7",
        "169.254.7.7",
        "fe80::1%eth0",
        "::ffff:169.254.7.7",
        "100.64.0.7",
        "172.32.0.7",
        "10.0.0.7 2001:db8::7",
    ],
)
def test_an_outside_address_needs_a_line_that_allows_its_host(network, tmp_path, addresses):
    answers, dialled = network
    answers += [addresses] * 4
    for allowed in (None, "other.example"):
        with pytest.raises(InputError, match='add "allow_host": "llm.example"'):
            found(unserved(tmp_path, allow_host=allowed))
    assert dialled == []
    with pytest.raises(RunError):
        found(unserved(tmp_path, allow_host="llm.example"))
    assert dialled == addresses.split()


def test_each_connection_is_to_a_private_address_that_was_just_checked(network, tmp_path):
    answers, dialled = network
    private = "::1 127.0.0.1 10.0.0.7 172.16.0.7 192.168.0.7 fd12::7"
    answers += [private, private, "203.0.113.7"]
    with pytest.raises(InputError, match="outside this machine"):
        found(unserved(tmp_path, attempts=2))
    assert dialled == private.split()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": None}, '"url" is missing'),
        ({"url": "file:///notes"}, "http or https"),
        ({"url": "http://me:secret@llm.example"}, "no password"),
        ({"api_key": "secret"}, "no setting 'api_key'"),
        ({"key_variable": "sk-secret"}, "name of an environment variable"),
        ({"key_variable": "SPANWISE_UNSET"}, "not set"),
        ({"types": {}}, '"types" is missing'),
        ({"parallel": True}, "whole number from 1"),
        ({"request": {"messages": []}}, "other than model"),
        ({"types": {"SIGN": "痛" * 2000}}, "no room"),
    ],
)
def test_a_wrong_file_is_refused_and_no_value_is_quoted(network, tmp_path, settings, cause):
    network[0].append("127.0.0.1")
    with pytest.raises(InputError, match=cause) as raised:
        Tagger.load(unserved(tmp_path, **settings))
    assert "secret" not in str(raised.value).replace(str(tmp_path), "")


def test_the_key_goes_only_into_the_request(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("LLM_KEY", "hunter2")
    mock = serve(lambda note, *_: RIGHT if note == NOTE else (401, "wrong key hunter2"))
    step, said = mock.step(tmp_path, key_variable="LLM_KEY"), ""
    for number, note in enumerate([NOTE, FILLER]):
        (tmp_path / "notes.txt").write_text(note, encoding="utf-8")
        result = run_command(
            "tag", step, tmp_path / "notes.txt", "--output", tmp_path / "out.jsonl"
        )
        assert (result.code, mock.headers[-1]["Authorization"]) == (2 * number, "Bearer hunter2")
        said += result.err
    pickled = pickle.dumps(Tagger.load(step))
    assert len(pickle.loads(pickled).tag([NOTE])[0].entities) == 2
    files = [path.read_bytes() for path in tmp_path.iterdir()]
    assert not any(b"hunter2" in each for each in [said.encode(), pickled, *files])


@pytest.mark.parametrize(("name", "least"), [("cmeee", 37.4), ("ncbi", 56.6)])
def test_recorded_answers_score_the_same_through_every_fault(serve, tmp_path, corpora, name, least):
    records = read_records(corpora / f"llm-answers/{name}.jsonl")
    gold = {
        (n, e["start"], e["end"], e["type"]) for n, r in enumerate(records) for e in r["entities"]
    }
    types = sorted({each[-1] for each in gold})

    def f1(documents, only=()):
        spans = {(n, e.start, e.end, e.type) for n, d in enumerate(documents) for e in d.entities}
        spans = {each for each in spans if each[-1] in (only or [each[-1]])}
        return 200 * len(spans & gold) / (len(spans) + len(gold))

    def replay(note, attempt, request):
        # Several models answered one sentence, so each has a step of its own.
        entities = [*answers[request["model"], note], {"text": "zqxj", "type": types[0]}]
        whole = json.dumps({"entities": [*entities, {"text": note[:2], "type": "?"}]})
        faults = [(429, ""), (500, ""), HANG_UP, completion(whole[:-9], "length"), whole[:-9]]
        shapes = ["<think>{{}}</think>{}", "```json\n{}\n```", "Here it is: {} Anything else?"]
        return faults[len(note) % 5] if attempt % 2 else shapes[len(note) % 3].format(whole)

    answers = {(r.get("model", "m"), r["text"]): r["answer"] for r in records}
    mock, tagged = serve(replay), {}
    for model in {model for model, _ in answers}:
        texts = [text for each, text in answers if each == model]
        tagger = Tagger.load(mock.step(tmp_path, model=model, types=types))
        tagged.update({(model, each.text): each for each in tagger.tag(texts)})
    path = corpora / f"llm-answers/{name}.jsonl"
    placed = spanwise.read(path, entities_column="answer", place_mentions=True)
    asked = f1([tagged[each.get("model", "m"), each["text"]] for each in records])
    print(f"{name}: placed {f1(placed, types):.2f}, through the mock {asked:.2f}")
    assert f1(placed) > least
    assert asked == pytest.approx(f1(placed, types), abs=0.5)  # The step drops invented types.
