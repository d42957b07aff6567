"""Telling whether an MPEG stream, which states no length, stops in the middle of a packet."""

import re
from pathlib import Path

# Two packets of the greatest length.
_TAIL_BYTES = 2**17 + 12
_PACKET_START = re.compile(rb"\x00\x00\x01[\xba-\xff]")
_PACK = 0xBA
_SYNC, _TRANSPORT_SIZES = 0x47, (188, 204)


def _overruns(tail: bytes) -> bool:
    """Follow a program stream's packets, and tell whether the last reaches past the end."""
    at = 0
    # Sound may hold what looks like a start, so a packet counts only if another leads to it.
    while found := _PACKET_START.search(tail, at):
        at, n_packets = found.start(), 0
        while _PACKET_START.match(tail, at):
            head = tail[at : at + 14].ljust(14, b"\0")
            if head[3] != _PACK:
                at += 6 + int.from_bytes(head[4:6])
            else:
                at += 14 + (head[13] & 7) if head[4] >> 6 == 1 else 12  # MPEG-2 or MPEG-1.
            n_packets += 1
        if n_packets == 1:
            at = found.end()
        elif at >= len(tail):
            return at > len(tail)
    return False


def ends_inside_packet(path: Path, formats: list[str]) -> bool:
    """Tell whether a file, which FFmpeg takes for one of ``formats``, is an MPEG cut short."""
    if {"mpeg", "mpegts"}.isdisjoint(formats):
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        tail = file.read()
    if "mpeg" in formats:
        return _overruns(tail)
    is_padded = not any(tail[-_TRANSPORT_SIZES[0] :])
    return not is_padded and all(_SYNC not in tail[-n:][:1] for n in _TRANSPORT_SIZES)
