"""Link people and organisations with a DBpedia Spotlight service, as the MEAN paper does."""

import hashlib
import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any, NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

import numpy as np
import requests
from requests.adapters import HTTPAdapter, Retry

from mean_ray.entities.mentions import Kind, Mention
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location
from mean_ray.text.tokens import Tokens

# A longer article goes in several requests, so that one time-out suits every article.
REQUEST_CHARACTERS = 20_000
BACKOFF_SECONDS = 1.0
# The public service answers a burst with 403.
_PASSING_STATUSES = frozenset((403, 408, 429, *range(500, 600)))
_HEADERS = {
    "Accept": "application/json",
    "Content-Type": "application/x-www-form-urlencoded; charset=UTF-8",
}
# Spotlight builds its answer as XML, which cannot hold these.
_UNSENDABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_KINDS: dict[str, Kind] = {
    "DBpedia:Person": "person",
    "Schema:Person": "person",
    "DBpedia:Organisation": "organisation",
    "Schema:Organization": "organisation",
}


class Annotation(NamedTuple):
    """Characters `start` up to `end` name `entity`."""

    entity: str
    kind: Kind
    start: int
    end: int


class SpotlightLinker:
    """Sends text to `url` and nowhere else. A failing service raises MeanRayError."""

    def __init__(
        self,
        url: str,
        confidence: float = 0.35,
        timeout: float = 30.0,
        concurrency: int = 4,
        retries: int = 4,
        cache: Location | None = None,
    ) -> None:
        self._endpoint = _endpoint(url)
        # For messages: the rest of a URL can hold credentials.
        self._host = self._endpoint.netloc.rpartition("@")[2]
        self._confidence, self._timeout = float(confidence), timeout
        self._concurrency, self._cache = concurrency, cache
        self._retry = Retry(
            retries,
            allowed_methods=["POST"],
            status_forcelist=_PASSING_STATUSES,
            backoff_factor=BACKOFF_SECONDS,
            backoff_jitter=BACKOFF_SECONDS,
            raise_on_status=False,
            respect_retry_after_header=False,
        )

    def link(self, articles: Sequence[Tokens]) -> list[list[Mention]]:
        passages = [_passages(tokens) for tokens in articles]
        texts = list(dict.fromkeys(text for article in passages for text in article.values()))
        with ThreadPoolExecutor(self._concurrency) as pool:
            answers = dict(zip(texts, pool.map(self._annotate, texts), strict=True))
        return [
            _mentions(tokens, _shifted(article, answers))
            for tokens, article in zip(articles, passages, strict=True)
        ]

    def _annotate(self, text: str) -> list[Annotation]:
        if self._cache is None:
            return self._request(text)
        question = json.dumps([self._host, self._endpoint.path, self._confidence, text])
        key = hashlib.sha256(question.encode()).hexdigest()
        file = self._cache / key[:2] / f"{key}.json"
        with suppress(OSError, ValueError, TypeError, KeyError):  # Absent or damaged: ask.
            return [Annotation(*fields) for fields in file.read_json()["annotations"]]
        annotations = self._request(text)
        try:
            file.write_bytes(json.dumps({"annotations": annotations}).encode())
        except OSError as error:
            raise MeanRayError(f"cannot write Spotlight's cache {self._cache}: {error}") from error
        return annotations

    def _request(self, text: str) -> list[Annotation]:
        try:
            answer = json.loads(self._post(text))
            # `Resources` is absent when nothing is found, so it cannot tell Spotlight from a proxy.
            if "@text" not in answer:
                raise KeyError("@text")
            return _annotations(answer.get("Resources", []), text)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._failure("sent something other than Spotlight's answer") from error

    def _post(self, text: str) -> bytes:
        with requests.Session() as session:
            session.mount(f"{self._endpoint.scheme}://", HTTPAdapter(max_retries=self._retry))
            try:
                response = session.post(
                    self._endpoint.geturl(),
                    data={"text": text, "confidence": self._confidence},
                    headers=_HEADERS,
                    timeout=self._timeout,
                    # A redirect, or a proxy named in the environment, would see the text.
                    allow_redirects=False,
                    proxies={"http": "", "https": ""},
                )
            except requests.RequestException:  # Its own message repeats the URL.
                problem = f"could not be reached, or did not answer within {self._timeout:g} s"
                raise self._failure(problem) from None
        if response.status_code != requests.codes.ok:
            note = ", a redirect, which is never followed" if response.is_redirect else ""
            raise self._failure(f"answered HTTP {response.status_code}{note}")
        return response.content

    def _failure(self, problem: str) -> MeanRayError:
        return MeanRayError(
            f"Spotlight at {self._host} {problem}; check its URL and that it is up, "
            "or raise linking.timeout or lower linking.concurrency"
        )


def _endpoint(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        # Reading the port checks it, which catches a password that spilt into the host.
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            path = parts.path.rstrip("/")
            if not path.endswith("/annotate"):
                path = f"{path.removesuffix('/rest')}/rest/annotate"
            return parts._replace(path=path, fragment="")
    raise MeanRayError(
        "Spotlight's URL must look like http://HOST:PORT or http://HOST/rest/annotate"
    )


def _annotations(resources: list[dict[str, Any]], text: str) -> list[Annotation]:
    # Offsets count UTF-16 units, of which a character such as an emoji takes two.
    units = list(accumulate((1 + (char > "\uffff") for char in text), initial=0))
    taken = bytearray(len(text))
    annotations = []
    # Every type competes, so that "George Washington Bridge" is no mention of the man.
    for resource in sorted(resources, key=_strength, reverse=True):
        name = resource["@surfaceForm"]
        start = bisect_left(units, int(resource["@offset"]))
        end = start + len(name)
        if any(taken[start:end]):
            continue
        taken[start:end] = b"\1" * len(taken[start:end])
        types = resource["@types"].split(",")
        if kind := next((kind for label, kind in _KINDS.items() if label in types), None):
            if text[start:end].split() != name.split():
                raise ValueError("the offsets do not fit the text")
            title = unquote(resource["@URI"].split("/resource/", 1)[1]).replace("_", " ")
            annotations.append(Annotation(title, kind, start, end))
    return sorted(annotations, key=lambda annotation: annotation.start)


def _strength(resource: dict[str, Any]) -> tuple[int, float]:
    return len(resource["@surfaceForm"]), float(resource["@similarityScore"])


def _passages(tokens: Tokens) -> dict[int, str]:
    """Runs of whole sentences, by offset; never a blank one, which Spotlight refuses."""
    if not len(tokens):
        return {}
    cuts = [0]
    sentence_starts = tokens.starts[tokens.sentence_bounds[:-1]].tolist()
    for start, end in pairwise([*sentence_starts[1:], len(tokens.text)]):
        if end - cuts[-1] > REQUEST_CHARACTERS:
            cuts.append(start)
    text = _UNSENDABLE.sub(" ", tokens.text)
    passages = {start: text[start:end] for start, end in pairwise([*cuts, len(text)])}
    return {start: passage for start, passage in passages.items() if passage.strip()}


def _shifted(passages: dict[int, str], answers: dict[str, list[Annotation]]) -> list[Annotation]:
    return [
        found._replace(start=offset + found.start, end=offset + found.end)
        for offset, text in passages.items()
        for found in answers[text]
    ]


def _mentions(tokens: Tokens, annotations: list[Annotation]) -> list[Mention]:
    """Widens each annotation to whole tokens; one that crosses sentences keeps its last part."""
    sentence_first = np.repeat(tokens.sentence_bounds[:-1], tokens.sentence_lengths)
    mentions: list[Mention] = []
    for found in annotations:
        start = int(np.searchsorted(tokens.ends, np.int32(found.start), side="right"))
        end = int(np.searchsorted(tokens.starts, np.int32(found.end)))
        start = max(start, int(sentence_first[end - 1]), mentions[-1].end if mentions else 0)
        if start < end:
            mentions.append(Mention(found.entity, found.kind, start, end))
    return mentions
