import pytest
from serving import PATIENCE, GatedTag, table_tagger

from spanwise.server.batching import ROUND_CHARACTERS, Batcher


@pytest.fixture
def tag():
    return GatedTag()


@pytest.fixture
def batcher(tag):
    batcher = Batcher(tag)
    yield batcher
    tag.let_go.set()
    assert batcher.close(PATIENCE)


@pytest.fixture
def busy(batcher, tag):
    """A batcher in the middle of a round, so that all that is submitted waits for the next."""
    batcher.submit(["HOLD"])
    assert tag.holding.wait(PATIENCE)
    tag.calls.clear()
    return batcher


def test_waiting_requests_share_a_batch_and_keep_their_own_answers(busy, tag):
    requests = [["左膝痛了很久", "痛"], [], ["痛", "", "左膝"], ["无"]]
    futures = [busy.submit(texts) for texts in requests]
    tag.let_go.set()
    assert [each.result(PATIENCE) for each in futures] == list(map(table_tagger().tag, requests))
    assert len(tag.calls) == 1


def test_a_failure_stays_with_its_request(busy, tag):
    before, failing, after = (busy.submit(texts) for texts in (["痛"], ["左", "FAIL"], ["左膝"]))
    tag.let_go.set()
    assert isinstance(failing.exception(PATIENCE), ValueError)
    assert [each.result(PATIENCE)[0].text for each in (before, after)] == ["痛", "左膝"]


def test_a_small_request_does_not_queue_behind_a_large_one(busy, tag):
    large, small = busy.submit(["字" * 100] * 200), busy.submit(["左膝"])
    tag.let_go.set()
    assert (len(large.result(PATIENCE)), len(small.result(PATIENCE))) == (200, 1)
    assert "左膝" in tag.calls[0] and len(tag.calls) > 4


def test_a_long_text_holds_up_no_short_one(batcher, tag):
    texts = ["痛", "HOLD" + "字" * ROUND_CHARACTERS, "左膝"]
    mixed = batcher.submit(texts)
    assert tag.holding.wait(PATIENCE)
    assert batcher.submit(["左膝"]).result(PATIENCE)[0].entities and not mixed.done()
    tag.let_go.set()
    assert mixed.result(PATIENCE) == table_tagger().tag(texts)


def test_short_texts_are_not_padded_to_the_length_of_long_ones(busy, tag):
    futures = [busy.submit(["字" * length]) for length in [100, 20] * 20]
    tag.let_go.set()
    assert all(future.result(PATIENCE) for future in futures)
    assert [set(map(len, texts)) for texts in tag.calls] == [{20}, {100}]


def test_a_cancelled_request_is_not_tagged(busy, tag):
    assert busy.submit(["左膝"]).cancel()
    kept = busy.submit(["痛"])
    tag.let_go.set()
    assert kept.result(PATIENCE) and tag.calls == [["痛"]]


def test_closing_tells_whether_work_is_still_in_hand(busy, tag):
    waiting = busy.submit(["痛"])
    assert not busy.close(0)
    tag.let_go.set()
    assert busy.close(PATIENCE) and waiting.done()
