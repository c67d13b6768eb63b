"""Gets a whole answer for one window of a note, through whatever goes wrong on the way."""

from __future__ import annotations

import json
import re
import socket
import ssl
import threading
from collections import Counter
from http.client import HTTPException
from typing import Any

from spanwise.errors import InputError, tr
from spanwise.rules.llm.connection import Response, Server
from spanwise.rules.llm.prompts import Prompts, tokens_in, windows
from spanwise.rules.llm.replies import read_reply
from spanwise.rules.llm.settings import Settings
from spanwise.text.placing import Mention
from spanwise.text.structure import Structure

# Ollama turns thinking off by the first, and vLLM and llama.cpp by the second. All three take a
# schema in the third. A server that refuses one of them is asked without it.
_OPTIONAL = ("reasoning_effort", "chat_template_kwargs", "response_format", "max_tokens")
_TOO_LONG = re.compile(rb"context[ _](?:size|length|window)|too long|max_model_len", re.IGNORECASE)
_PASSING = (408, 409, 425, 429)  # And any from 500.
_REFUSALS = {
    3: tr('No redirect is followed. Put the right address in "url".'),
    401: tr('Name the environment variable with the key as "key_variable".'),
    403: tr('Check the key in the variable that "key_variable" names.'),
    404: tr('Check "model", and that "url" ends as the server\'s does, most often in /v1.'),
}
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60.0  # Seconds.
_MOST_CUTS = 3  # After so many cut replies, the window is halved.
_FEWEST_TOKENS = 100  # In a window that can be halved.


class NoAnswerError(Exception):
    """It says why, and quotes nothing of the server's, which may echo a note or the key."""


class _TooLongError(NoAnswerError):
    pass


class Asker:
    """For one window. It counts what it spends in `spent`, and gives up once `stop` is set."""

    def __init__(
        self,
        settings: Settings,
        server: Server,
        prompts: Prompts,
        refused: set[str],
        stop: threading.Event,
    ) -> None:
        """`refused` has the fields that the server is known not to take."""
        self._settings, self._server, self._prompts = settings, server, prompts
        self._refused, self._stop = refused, stop
        self.spent: Counter[str] = Counter()

    def mentions(self, text: str, tokens: int) -> list[Mention]:
        """`tokens` is the most that the prompt may have."""
        messages = self._prompts.messages(text, tokens)
        can_halve = tokens_in(text) >= _FEWEST_TOKENS
        try:
            return self._ask(messages, can_halve or len(messages) > 2)
        except _TooLongError:
            if not can_halve and len(messages) == 2:
                raise
        self.spent["retries"] += 1
        parts = windows(Structure(text), max(tokens_in(text) * 2 // 3, _FEWEST_TOKENS - 1))
        return [each for at in parts for each in self.mentions(text[slice(*at)], tokens // 2)]

    def _ask(self, messages: list[dict[str, str]], can_shrink: bool) -> list[Mention]:
        request = self._request(messages)
        failures = cuts = 0
        while not self._stop.is_set():
            response, cause = self._post(request)
            wait = _FIRST_WAIT * 2.0**failures
            if response and response.status == 200:
                reply, wait = read_reply(response.body), 0
                self.spent.update(prompt=reply.prompt_tokens, reply=reply.reply_tokens)
                if _was_shortened(reply.prompt_tokens, messages, can_shrink):
                    raise _TooLongError(tr('the server cut the prompt short. Lower "context"'))
                if reply.mentions is not None:
                    self._refused.update(each for each in _OPTIONAL if each not in request)
                    return reply.mentions
                cause = (
                    tr("the reply was cut off")
                    if reply.is_cut
                    else tr("the reply had no list of entities")
                )
                cuts += reply.is_cut
                if cuts >= _MOST_CUTS and can_shrink:
                    raise _TooLongError(cause)
                # The same request would get the same reply.
                request.update({"temperature": 0.4} if request.get("temperature") == 0 else {})
                if reply.is_cut and "max_tokens" in request:
                    request["max_tokens"] = self._settings.request.get(
                        "max_tokens", self._settings.context
                    )
            elif response and (response.status in _PASSING or response.status >= 500):
                if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", response.retry_after):
                    wait = float(response.retry_after)
            elif response:
                del request[self._field_at_fault(response, request)]
                self.spent["retries"] += 1
                continue
            failures += 1
            if failures >= self._settings.attempts:
                raise NoAnswerError(tr("{}, in the last of {} attempts", cause, failures))
            self.spent["retries"] += 1
            self._stop.wait(min(wait, _LONGEST_WAIT))
        raise NoAnswerError(tr("the job has stopped"))

    def _request(self, messages: list[dict[str, str]]) -> dict[str, Any]:
        settings = self._settings
        entity = _object(
            text={"type": "string"}, type={"type": "string", "enum": [*settings.types]}
        )
        schema = {
            "name": "entities",
            "strict": True,
            "schema": _object(entities={"type": "array", "items": entity}),
        }
        request = {
            "model": settings.model,
            "messages": messages,
            "temperature": 0,
            "max_tokens": settings.context // 2,
            "reasoning_effort": "none",
            "chat_template_kwargs": {"enable_thinking": False, "thinking": False},
            "response_format": {"type": "json_schema", "json_schema": schema},
            **settings.request,
        }
        return {k: v for k, v in request.items() if v is not None and k not in self._refused}

    def _post(self, request: dict[str, Any]) -> tuple[Response | None, str]:
        """The response, if one came, and how to word it as a failure."""
        self.spent["requests"] += 1
        try:
            response = self._server.post(json.dumps(request).encode())
        except ssl.SSLCertVerificationError:
            advice = tr("Name your hospital's certificate file in SSL_CERT_FILE.")
            raise InputError(
                tr("the certificate of {} is not trusted", self._server.name), advice
            ) from None
        except socket.timeout:
            return None, tr(
                'no reply came within the "timeout" of {:g} seconds', self._settings.timeout
            )
        except (OSError, HTTPException) as error:
            return None, tr("the connection failed ({})", type(error).__name__)
        return response, tr("the server answered {}", response.status)

    def _field_at_fault(self, response: Response, request: dict[str, Any]) -> str:
        """The one to do without. Raises if that cannot help."""
        status = response.status
        if status == 413 or (status in (400, 422) and _TOO_LONG.search(response.body)):
            if b"max_tokens" in response.body and "max_tokens" in request:
                return "max_tokens"
            raise _TooLongError(tr('the prompt is too long for the server. Lower "context"'))
        left = [
            each for each in _OPTIONAL if each in request and each not in self._settings.request
        ]
        if status in (400, 422) and left:
            return next((each for each in left if each.encode() in response.body), left[0])
        advice = _REFUSALS.get(status) or _REFUSALS.get(status // 100, tr("Its log says why."))
        raise InputError(tr("the server at {} answered {}", self._server.name, status), advice)


def _object(**properties: Any) -> dict[str, Any]:
    closed = {"required": [*properties], "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _was_shortened(counted: int, messages: list[dict[str, str]], can_shrink: bool) -> bool:
    """Ollama cuts a prompt to its context or to half, and the only sign is the count of tokens."""
    is_round = any(-1 <= counted - 2**power <= 4 for power in range(9, 21))
    sent = sum(tokens_in(each["content"]) for each in messages)
    return is_round and ((can_shrink and counted > 1000) or counted < sent / 2)
