"""One file of the hub, brought into its library's cache by a download that can break and go on.

Left to itself, the library drops a part that it has fetched when it gives up or is killed, and may
fetch from Xet's servers whatever HF_ENDPOINT says. So the content is put in its cache first.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

_ATTEMPTS = 5
_SAFE_NAME = re.compile(r"\w[\w-]*", re.ASCII)


def download(name: str, file: str, commit: str | None, cached_only: bool) -> Path:
    """The file's path in the cache. Raises whatever the library raises."""
    from huggingface_hub import constants, hf_hub_download

    # The library's last release for Python 3.7 does not read this variable.
    token = os.environ.get("HF_TOKEN", "").strip() or None
    token = None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else token
    if not cached_only:
        _store_content(name, file, commit, token)
    return Path(
        hf_hub_download(name, file, revision=commit, token=token, local_files_only=cached_only)
    )


def _store_content(name: str, file: str, commit: str | None, token: str | None) -> None:
    from huggingface_hub import constants, file_download, get_hf_file_metadata, hf_hub_url, utils

    timeout = getattr(constants, "HF_HUB_ETAG_TIMEOUT", 10)
    found = get_hf_file_metadata(hf_hub_url(name, file, revision=commit), token, timeout=timeout)
    if not (found.commit_hash and found.etag and _SAFE_NAME.fullmatch(found.etag)):
        return  # This is no hub's answer, and the library says what is wrong with it.
    cache = getattr(constants, "HF_HUB_CACHE", constants.HUGGINGFACE_HUB_CACHE)
    model = file_download.repo_folder_name(repo_id=name, repo_type="model")
    blob = Path(cache, model, "blobs", found.etag)
    if blob.exists():
        return
    blob.parent.mkdir(parents=True, exist_ok=True)
    with blob.with_suffix(".lock").open("a") as lock:
        with suppress(ImportError, OSError):  # Windows and some network file systems cannot lock.
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)  # The workers of one run all start with this file.
        if not blob.exists():
            url = hf_hub_url(name, file, revision=found.commit_hash)
            headers = utils.build_hf_headers(token=token)  # type: ignore[attr-defined]
            _complete(blob.with_suffix(".incomplete"), url, headers, found.size).rename(blob)


def _complete(part: Path, url: str, headers: dict[str, str], size: int | None) -> Path:
    """Asks for the rest of `part`, and again for as long as each attempt brings more."""
    from huggingface_hub.file_download import http_get

    headers = {**headers, "Accept-Encoding": "identity"}  # A range counts the bytes as sent.
    for attempts_left in reversed(range(_ATTEMPTS)):
        with part.open("ab") as stream:
            if stream.tell() >= (size or 0):  # A server that knows no ranges has sent it all again.
                stream.truncate(stream.seek(0))
            held = stream.tell()
            try:
                http_get(url, stream, resume_size=held, headers=headers, expected_size=size)
                break
            except Exception:
                if not attempts_left or stream.tell() == held:
                    raise
    return part
