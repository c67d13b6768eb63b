"""Sends a request to the one server that the file names, and nowhere else.

http.client follows no redirect and knows no proxy, which is why it is used here.
"""

from __future__ import annotations

import os
import re
import socket
import ssl
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from spanwise.errors import InputError, tr
from spanwise.rules.llm.settings import Settings

# This machine and the private ranges. `is_private` would also let link-local addresses through.
_OURS = "127.0.0.0/8 0.0.0.0/32 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 ::1/128 fc00::/7"
_ROUTE = "/chat/completions"
_MOST_BYTES = 2**22


class Response(NamedTuple):
    status: int
    body: bytes
    retry_after: str


class Server:
    def __init__(self, settings: Settings, path: str) -> None:
        """Refuses a wrong address or key before any note is read."""
        self._settings, self._path, self._url = settings, path, urlsplit(settings.url)
        self._host = self._url.hostname or ""
        self._port = self._url.port or (443 if self._url.scheme == "https" else 80)
        self.name = self._url.netloc
        self._authorisation()
        try:
            self._addresses()
        except (OSError, UnicodeError):
            raise InputError(
                tr("the host {} is unknown", self._host), 'Check "url".', path
            ) from None

    def post(self, body: bytes) -> Response:
        """Raises OSError or HTTPException if no whole response comes in time."""
        route = self._url.path.rstrip("/") or "/v1"
        route += _ROUTE * (not route.endswith(_ROUTE)) + (self._url.query and f"?{self._url.query}")
        headers = {"Host": self.name, "Content-Type": "application/json", **self._authorisation()}
        deadline = time.monotonic() + self._settings.timeout
        with closing(HTTPConnection(self._host, self._port)) as connection:
            connection.sock = self._connect()
            connection.request("POST", route, body, headers)
            with connection.getresponse() as response:
                received = bytearray()
                for part in iter(lambda: response.read1(2**16), b""):
                    received += part
                    if len(received) > _MOST_BYTES:
                        raise HTTPException
                    if time.monotonic() > deadline:
                        raise socket.timeout
                wait = response.getheader("Retry-After", "")
                return Response(response.status, bytes(received), wait)

    def _connect(self) -> socket.socket:
        """To the very address that was checked, as the name may resolve otherwise next time."""
        *others, last = self._addresses()
        for address in others:  # Such as ::1 for localhost, where few servers listen.
            try:
                return self._connect_to(address)
            except OSError:
                continue
        return self._connect_to(last)

    def _connect_to(self, address: str) -> socket.socket:
        plain = socket.create_connection((address, self._port), self._settings.timeout)
        if self._url.scheme == "http":
            return plain
        return ssl.create_default_context().wrap_socket(plain, server_hostname=self._host)

    def _addresses(self) -> list[str]:
        found = socket.getaddrinfo(self._host, self._port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
        is_allowed = self._settings.allow_host.lower().strip("[]") == self._host
        for address in addresses:
            if not (is_allowed or _is_ours(address)):
                raise InputError(
                    tr("the server at {} is outside this machine and the private ranges", address),
                    tr('If patients\' notes may go there, add "allow_host": "{}".', self._host),
                    self._path,
                )
        return addresses

    def _authorisation(self) -> dict[str, str]:
        """The key is read for each request, so that no pickle of the step holds it."""
        name = self._settings.key_variable
        key = os.environ.get(name, "").strip()
        if name and not re.fullmatch(r"[!-~]+", key):
            cause = tr('the variable that "key_variable" names is not set to a key')
            raise InputError(cause, "Set it, or take the line out.", self._path)
        return {"Authorization": f"Bearer {key}"} if name else {}


def _is_ours(address: str) -> bool:
    given = ip_address(address.partition("%")[0])
    plain = getattr(given, "ipv4_mapped", None) or given
    return any(plain in ip_network(each) for each in _OURS.split())
