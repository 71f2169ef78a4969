"""Profiles of every shape, as the bare chunks that profile.c takes."""

import ctypes
import struct
from pathlib import Path
from typing import Any

from harness import ROOT
from synthetic import BLOCKED, BY_FRAME_POINTER, CUT_NO_TABLES, MS, Frame, Synthetic, chunk_spans

ZSTD = ctypes.CDLL("libzstd.so.1")
PACKED, RAW = 0x40, 0x80


def bare_chunk(kind: int, content: bytes) -> bytes:
    return struct.pack("<BH", kind, len(content)) + content


def bare_chunks(data: bytes) -> bytes:
    chunks = []
    for kind, start, end in chunk_spans(data):
        flags, _, size = struct.unpack_from("<HII", data, start + 6)
        content = data[start + 24:end]
        if flags & 2:
            room = ctypes.create_string_buffer(size)
            assert ZSTD.ZSTD_decompress(room, size, content, len(content)) == size
            content = room.raw
        chunks.append(bare_chunk(kind, content))
    return b"".join(chunks)


def job() -> Synthetic:
    profile = Synthetic(job="7", size=4)
    for profile.rank in range(3):
        pid = 100 + profile.rank
        profile.add("main;solve:41;dot*", 1 + profile.rank, pid=pid, tid=pid)
        profile.add("main;MPI_Wait@libmpi.so.40;poll@libc.so.6", pid=pid, tid=pid)
    return profile.add("main;gomp_barrier_wait@libgomp.so.1")


def shapes() -> Synthetic:
    profile = Synthetic(command="sim \x1b[2J", finished=False, lost=3)
    profile.mark("step", begin=True)
    profile.add("main;a;solve;a;solve:12;a*", 2)
    profile.add("main;solve;wait@libc.so.6", weight=5 * MS, state=BLOCKED, syscall="futex")
    profile.mark("step", begin=False)
    profile.add([Frame("x::y<int, z<char>>::operator<(long) const", origin=BY_FRAME_POINTER),
                 Frame("=\u202e</script>", file="/src/../a/./b.h")], end=CUT_NO_TABLES, tid=101)
    return profile.add("main", event="page-faults")


def generate(sonde: Any, out: Path) -> None:
    sonde.run("stat", "-r", "2", "--by", "thread", "-o", "counts.sonde", "--", "true")
    every_chunk = (ROOT / "tests/e2e/profiles/version-1-every-chunk.sonde").read_bytes()
    profiles = {
        "job": job().bytes(),
        "shapes": shapes().bytes(),
        "totals": Synthetic(timeline=False).add("main;solve", 9).add("main;a", 2).bytes(),
        "counts": (sonde.dir / "counts.sonde").read_bytes(),
        "every-chunk": every_chunk,
    }
    for name, data in profiles.items():
        for choices in 0, 0b1000101, 0b111010:
            (out / f"{name}-{choices}").write_bytes(bytes([choices]) + bare_chunks(data))
    (out / "framed").write_bytes(b"\0" + bare_chunk(RAW, every_chunk[12:]))
    room, strings = ctypes.create_string_buffer(400), b"\1" + b"name\0" * 51
    size = ZSTD.ZSTD_compress(room, len(room), strings, len(strings), 1)
    (out / "packed").write_bytes(b"\0" + bare_chunk(PACKED | 1, room.raw[:size]))
