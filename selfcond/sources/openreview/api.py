"""openreview-py's two clients, logged in from the environment, and patient when throttled."""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from typing import Any, TypeVar

import openreview
import requests
import tenacity

from selfcond.errors import JobError, UsageError

T = TypeVar("T")

THROTTLE_WAIT_SECONDS = 60
THROTTLE_TRIES = 30
_SILENCE_SECONDS = 300


class Refused(Exception):
    """The thing asked for does not exist, or this account may not see it."""

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status


class _Throttled(Exception):
    pass


class Api:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        v2_url = os.environ.get("OPENREVIEW_API_BASEURL_V2")
        v1_url = os.environ.get("OPENREVIEW_API_BASEURL")
        if bool(v1_url) != bool(v2_url):  # Otherwise one server's token would be sent to another.
            raise UsageError("Set both OPENREVIEW_API_BASEURL and OPENREVIEW_API_BASEURL_V2, or neither.")
        try:
            self.v2 = self.call(openreview.api.OpenReviewClient, v2_url or openreview.tools.PROD_API_V2)
            self.v1 = self.call(openreview.Client, v1_url or openreview.tools.PROD_API_V1, token=self.v2.token)
        except Refused:
            raise UsageError("OpenReview refused the login in OPENREVIEW_USERNAME and OPENREVIEW_PASSWORD.") from None
        for client in (self.v1, self.v2):
            client.session.request = partial(client.session.request, timeout=_SILENCE_SECONDS)

    def call(self, action: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """The client itself retries for some minutes, and heeds Retry-After. Quotas can last an hour."""
        with_retries = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Throttled),
            wait=tenacity.wait_fixed(THROTTLE_WAIT_SECONDS),
            stop=tenacity.stop_after_attempt(THROTTLE_TRIES),
            before_sleep=lambda _: self._say("OpenReview is throttling this account. Waiting."),
        )
        try:
            return with_retries(_once, partial(action, *arguments, **options))
        except tenacity.RetryError:
            raise JobError("OpenReview still throttles this account. The same command continues later.") from None

    def edit_pdf(self, edit_id: str) -> bytes:
        """The client has no call for this."""
        url, query = f"{self.v2.note_edits_url}/attachment", {"id": edit_id, "name": "pdf"}
        response = self.v2.session.get(url, params=query, headers=self.v2.headers)
        response.raise_for_status()
        return bytes(response.content)


def _once(action: Callable[[], T]) -> T:
    try:
        with redirect_stdout(sys.stderr):  # The client prints each retry.
            return action()
    except (openreview.OpenReviewException, requests.RequestException) as error:
        status = _status(error)
        if status == 429:
            raise _Throttled from None
        if status in (400, 403, 404):
            raise Refused(status) from None
        if isinstance(error, openreview.OpenReviewException) and not status:  # Such as a second factor
            raise UsageError(f"OpenReview's client says: {error}") from None
        problem = f"HTTP {status}" if status else type(error).__name__
        raise JobError(f"A request to OpenReview failed ({problem}). The same command continues.") from None


def _status(error: BaseException | None) -> int | None:
    """The client hides the response behind an error of its own, or, after its last retry, a JSONDecodeError."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return int(error.response.status_code)
    return _status(error.__context__) if error else None
