"""Who may use the server: the bearer token, and what keeps other web sites out."""

from __future__ import annotations

import hashlib
import hmac
import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Mapping

from spanwise.errors import InputError, tr
from spanwise.server.limits import Refusal

TOKEN_VARIABLE = "SPANWISE_TOKEN"


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    hosts: tuple[str, ...] | None = ()  # The names allowed besides loopback's. None allows any.

    @classmethod
    def at(cls, address: str, host: str, hosts: tuple[str, ...], token: str | None) -> Access:
        """Beyond loopback, the names that clients know this machine by cannot be guessed."""
        return cls(token, (host, *hosts) if is_loopback(address) or hosts else None)

    def check_host(self, headers: Mapping[str, str]) -> None:
        """A web site can point its own name at 127.0.0.1, but its requests still bear that name."""
        name = _host_name(headers.get("host", ""))
        if not (self.hosts is None or is_loopback(name) or name in map(_host_name, self.hosts)):
            raise Refusal(403, "this Host is not allowed. Name it with --allow_host.")

    def check_site(self, headers: Mapping[str, str]) -> None:
        """Browsers say where a request comes from. Other clients send neither header."""
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        if site is not None:
            is_own = site in ("same-origin", "none")
        else:
            is_own = origin is None or origin.partition("://")[2] == headers.get("host")
        if not is_own:
            raise Refusal(403, "requests from other web sites are not allowed")

    def check_token(self, headers: Mapping[str, str]) -> None:
        if self.token is None:
            return
        scheme, _, given = headers.get("authorization", "").partition(" ")
        # Digests have one length, so the time taken does not tell the token's.
        matches = hmac.compare_digest(_digest(given.strip()), _digest(self.token))
        if scheme.lower() != "bearer" or not matches:
            message = tr("the token is missing or wrong. Send it as `Authorization: Bearer TOKEN`.")
            raise Refusal(401, message, {"WWW-Authenticate": "Bearer"})


def read_token(file: Path | None) -> str | None:
    """From `file`, or else the environment. Never from a flag, which other users can see."""
    token = file.read_text("utf-8-sig", "replace") if file else os.environ.get(TOKEN_VARIABLE)
    if token is None:
        return None
    if not re.fullmatch("[!-~]+", token.strip()):
        cause = tr("the token is empty, or holds spaces or characters outside ASCII")
        raise InputError(cause, "Make one with `openssl rand -hex 32`.", file or TOKEN_VARIABLE)
    return token.strip()


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _host_name(host: str) -> str:
    return re.sub(r":\d+$", "", host).strip("[]").lower()


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
