import json
import pickle
import threading
import traceback
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.entities import spotlight
from mean_ray.entities.spotlight import REQUEST_CHARACTERS, SpotlightLinker
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location
from mean_ray.text.tokenizer import Tokenizer
from tests.spotlight_server import ORGANISATION, PERSON, PLACE, SILENCE, Reply, SpotlightServer

NAMES = {
    "Obama": ("Barack_Obama", PERSON),
    "Barack Obama": ("Barack_Obama", PERSON),
    "O'Rourke": ("Beto_O%27Rourke", PERSON),
    "AC/DC": ("AC/DC", ORGANISATION),
    "Yahoo! News": ("Yahoo!_News", ORGANISATION),
    "Washington": ("George_Washington", PERSON),
    "Washington Bridge": ("Washington_Bridge", PLACE),
}
OBAMA = [("Barack Obama", "person", "Obama")]
RECORDED = {
    "berlin": [],
    "gettysburg": [],
    "petrobras": [(name, "organisation", name) for name in ("Petrobras", "Halliburton")],
    "washington_reconstructed": [("George Washington", "person", "Washington")],
}
tokenize = Tokenizer()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(spotlight, "BACKOFF_SECONDS", 0.001)
    with SpotlightServer(NAMES) as server:
        yield server


def link(linker, text="Obama spoke."):
    tokens = tokenize(text)
    (mentions,) = linker.link([tokens])
    return [
        (entity, kind, text[tokens.starts[start] : tokens.ends[end - 1]])
        for entity, kind, start, end in mentions
    ]


@pytest.mark.parametrize("name", RECORDED)
def test_recorded_response(real_data, server, name):
    assert {path.stem for path in real_data.glob("spotlight/*.json")} == set(RECORDED)
    body = (real_data / f"spotlight/{name}.json").read_bytes()
    text = json.loads(body)["@text"]
    server.script.append(Reply(200, body))
    assert link(SpotlightLinker(server.url), text) == RECORDED[name]
    assert [request.form["text"] for request in server.requests] == [text]


@pytest.mark.parametrize("path", ["", "/", "/rest", "/rest/annotate", "/rest/annotate/"])
def test_the_request_is_a_form_with_the_papers_confidence(server, path):
    assert link(SpotlightLinker(server.url + path)) == OBAMA
    (request,) = server.requests
    assert (request.path, request.headers["Accept"]) == ("/rest/annotate", "application/json")
    assert request.form == {"text": "Obama spoke.", "confidence": "0.35"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("😀😀😀😀😀😀 so Obama said", OBAMA),
        ("\ud83d \0 Obama's turn", OBAMA),
        ("Barack Obama spoke.", [("Barack Obama", "person", "Barack Obama")]),
        ("They shut the Washington Bridge.", []),
        ("Ask O'Rourke.", [("Beto O'Rourke", "person", "O'Rourke")]),
        ("Hear AC/DC play.", [("AC/DC", "organisation", "AC/DC")]),
        ("Read Yahoo! News today.", [("Yahoo! News", "organisation", "News")]),
        ("Nobody is named.", []),
        (" \n", []),
    ],
)
def test_mentions(server, text, expected):
    assert link(SpotlightLinker(server.url), text) == expected


def test_mentions_are_ordered_apart_and_within_a_sentence(server):
    @given(st.lists(st.sampled_from([*NAMES, "😀", "é", " ", " ", ". ", "\n\n", "|", "\u200b"])))
    def check(pieces):
        tokens = tokenize("".join(pieces))
        (mentions,) = SpotlightLinker(server.url, retries=0).link([tokens])
        breaks = tokens.sentence_lengths.cumsum()
        assert all(before.end <= after.start for before, after in pairwise(mentions))
        for _, _, start, end in mentions:
            assert 0 <= start < end <= len(tokens)
            assert not any((start < breaks) & (breaks < end))

    check()


def test_a_long_article_is_sent_whole_in_several_requests(server):
    text = "".join(f"On day {day} 😀 Obama spoke again. " for day in range(2000))
    assert link(SpotlightLinker(server.url, concurrency=1), text) == OBAMA * 2000
    sent = [request.form["text"] for request in server.requests]
    assert "".join(sent) == text
    assert max(map(len, sent)) <= REQUEST_CHARACTERS


MISPLACED = {"@URI": "/resource/X", "@types": PERSON, "@surfaceForm": "Obama", "@offset": "2"}
WRONG_ANSWERS = [
    b"<html>Sign in</html>",
    b'{"@text": "Obama sp',
    b'{"status": "ok"}',
    b'{"@text": "", "Resources": [{}]}',
    json.dumps({"@text": "", "Resources": [MISPLACED | {"@similarityScore": "1"}]}).encode(),
]


@pytest.mark.parametrize("status", [403, 429, 502])
def test_a_refusal_is_retried_then_raised(server, status):
    linker = SpotlightLinker(server.url, retries=2)
    server.script.extend([Reply(status)] * 5)
    with pytest.raises(MeanRayError, match=f"HTTP {status}"):
        link(linker)
    assert link(linker) == OBAMA
    assert len(server.requests) == 6


@pytest.mark.parametrize("body", WRONG_ANSWERS)
def test_a_wrong_answer_is_raised_and_never_cached(server, tmp_path, body):
    linker = SpotlightLinker(server.url, cache=Location.of(tmp_path))
    server.script.append(Reply(200, body))
    with pytest.raises(MeanRayError, match="other than Spotlight's answer"):
        link(linker)
    assert list(tmp_path.iterdir()) == []
    assert link(linker) == OBAMA


def test_a_time_out_is_retried_then_raised(server):
    server.script.extend([SILENCE] * 2)
    with pytest.raises(MeanRayError, match=r"did not answer within 0\.1 s"):
        link(SpotlightLinker(server.url, timeout=0.1, retries=1))
    assert len(server.requests) == 2


def test_a_dead_service_raises_without_showing_credentials(server):
    with SpotlightServer() as stopped:
        url = stopped.url.replace("//", "//user:hunter2@") + "?key=hunter2"
    with pytest.raises(MeanRayError, match="could not be reached") as raised:
        link(SpotlightLinker(url))
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("url", ["", "localhost:2222", "ftp://u:hunter2@x", "http://u:hunter2/@x"])
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(MeanRayError, match="must look like") as raised:
        SpotlightLinker(url)
    assert "hunter2" not in str(raised.value)


def test_text_follows_neither_a_redirect_nor_a_proxy(server, monkeypatch):
    with SpotlightServer(NAMES) as other:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("no_proxy", "")
        server.script.append(Reply(307, headers=(("Location", f"{other.url}/rest/annotate"),)))
        with pytest.raises(MeanRayError, match="HTTP 307, a redirect"):
            link(SpotlightLinker(server.url))
    assert (len(server.requests), other.requests) == (1, [])


def test_a_rerun_asks_nothing_twice_and_the_cache_holds_no_text(server, tmp_path):
    linker = SpotlightLinker(server.url, cache=Location.of(tmp_path))
    articles = [tokenize(text) for text in ("Obama whispered.", "We whispered.", "We whispered.")]
    assert linker.link(articles) == pickle.loads(pickle.dumps(linker)).link(articles)
    files = list(tmp_path.rglob("*.json"))
    assert len(server.requests) == len(files) == 2
    assert not any("whispered" in file.read_text() for file in files)


def test_another_confidence_or_a_damaged_file_is_asked_again(server, tmp_path):
    cache = Location.of(tmp_path)
    link(SpotlightLinker(server.url, cache=cache))
    next(tmp_path.rglob("*.json")).write_text("[]")
    assert link(SpotlightLinker(server.url, cache=cache)) == OBAMA
    assert link(SpotlightLinker(server.url, confidence=0.5, cache=cache)) == OBAMA
    assert len(server.requests) == 3


def test_concurrency_is_reached_and_not_exceeded(server):
    seats, together, turned_away = threading.Semaphore(3), threading.Barrier(3), []

    def hold():
        turned_away.append(not seats.acquire(blocking=False))
        together.wait(timeout=20)
        threading.Event().wait(0.02)  # Time for a fourth request to arrive, if there were one.
        seats.release()

    server.hold = hold
    articles = [tokenize("so " * count + "Obama") for count in range(12)]
    linked = SpotlightLinker(server.url, concurrency=3, retries=0).link(articles)
    assert [mention.start for (mention,) in linked] == list(range(12))
    assert not any(turned_away)
