"""Protobuf's variable-length integers, for readers that must work without that library."""

from __future__ import annotations

import mmap


def read_varint(message: bytes | mmap.mmap, position: int) -> tuple[int, int]:
    """The number at `position`, and the position after it."""
    value = 0
    for count in range(10):
        byte = message[position + count]
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, position + count + 1
    raise ValueError("a number has no end")
