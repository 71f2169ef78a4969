"""Our own export, plain and in one and two gzip members, and profiles of other shapes."""

import gzip
from pathlib import Path

from export_cases import small
from foreign_files import bare_pprof, message


def generate(sonde, out):
    sonde.run("export", "-f", "pprof", "-o", "out", small(sonde.dir / "p.sonde"))
    plain = gzip.decompress((sonde.dir / "out").read_bytes())
    heap = message(
        *((6, text) for text in [b"", b"objects", b"count", b"space", b"bytes", b"f", b"pid"]),
        (1, message((1, 1), (2, 2))), (1, message((1, 3), (2, 4))), (14, 1),
        (5, message((1, 1), (3, 5))), (4, message((1, 1), (4, message((1, 1), (2, 7))))),
        (2, message((1, b"\1\1"), (2, b"\2\x40"), (3, message((1, 6), (3, 12))))))
    seeds = {"plain": plain, "gzip": gzip.compress(plain), "heap": heap,
             "members": gzip.compress(plain[:50], 0) + gzip.compress(plain[50:]),
             "bare": bare_pprof(Path("/absent"), "ab" * 20, 0x1040)}
    for name, data in seeds.items():
        (out / name).write_bytes(data)
