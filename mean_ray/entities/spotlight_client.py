"""One text to DBpedia Spotlight and back: the request, its retries and its cache."""

import hashlib
import json
import random
from contextlib import suppress
from http import HTTPStatus
from threading import Event
from urllib.parse import SplitResult, urlsplit

import requests

from mean_ray.entities.spotlight_answer import Annotation, BadAnswer, read_answer
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 60.0
# The public service answers a burst with 403.
_PASSING_REFUSALS = (HTTPStatus.FORBIDDEN, HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
# A proxy named in the environment would see the text.
_NO_PROXIES = {"http": "", "https": ""}


class SpotlightClient:
    def __init__(
        self, url: str, confidence: float, timeout: float, retries: int, cache: Location | None
    ) -> None:
        self._endpoint = _endpoint(url)
        # For messages: the rest of a URL can hold credentials.
        self._host = self._endpoint.netloc.rpartition("@")[2]
        self._confidence = float(confidence)
        self._timeout = timeout
        self._retries = retries
        self._cache = cache

    def annotate(self, text: str, abandoned: Event) -> list[Annotation]:
        """Setting `abandoned` ends the retries early."""
        if self._cache is None:
            return self._insist(text, abandoned)
        question = json.dumps([self._host, self._endpoint.path, self._confidence, text])
        key = hashlib.sha256(question.encode()).hexdigest()
        file = self._cache / key[:2] / f"{key}.json"
        with suppress(OSError, ValueError, TypeError, KeyError):  # Absent or damaged: ask.
            return [Annotation(*fields) for fields in file.read_json()["annotations"]]
        annotations = self._insist(text, abandoned)
        try:
            file.write_bytes(json.dumps({"annotations": annotations}).encode())
        except OSError as error:
            raise MeanRayError(f"cannot write Spotlight's cache {self._cache}: {error}") from error
        return annotations

    def _insist(self, text: str, abandoned: Event) -> list[Annotation]:
        for attempt in range(self._retries + 1):
            try:
                return self._ask(text)
            except BadAnswer as error:
                problem = str(error)
            # The jitter keeps workers that were refused together from returning together.
            pause = min(FIRST_PAUSE_SECONDS * 2**attempt, _LONGEST_PAUSE_SECONDS)
            if attempt == self._retries or abandoned.wait(pause * random.uniform(1, 1.5)):
                break
        raise MeanRayError(
            f"Spotlight at {self._host} {problem} on attempt {attempt + 1}; check that it is up, "
            "or raise linking.timeout or lower linking.concurrency"
        )

    def _ask(self, text: str) -> list[Annotation]:
        try:
            response = requests.post(
                self._endpoint.geturl(),
                data={"text": text, "confidence": self._confidence},
                headers={
                    "Accept": "application/json",
                    "Content-Type": "application/x-www-form-urlencoded; charset=UTF-8",
                },
                timeout=self._timeout,
                allow_redirects=False,
                proxies=dict(_NO_PROXIES),
            )
        except requests.Timeout:
            raise BadAnswer(f"did not answer within {self._timeout:g} s") from None
        except requests.RequestException as error:  # Its own message repeats the URL.
            raise BadAnswer(f"could not be reached ({type(error).__name__})") from None
        status = response.status_code
        if status == HTTPStatus.OK:
            return read_answer(response.content, text)
        if status in _PASSING_REFUSALS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise BadAnswer(f"answered HTTP {status}")
        note = ", a redirect, which is never followed" if response.is_redirect else ""
        raise MeanRayError(f"Spotlight at {self._host} answered HTTP {status}{note}; check its URL")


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
