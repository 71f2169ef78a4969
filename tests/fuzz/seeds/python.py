"""The memory of a process with two Python frames, in each of the ways to lay those out."""

import struct

BASE = 4096
ANCHOR, INTERPRETER, THREAD, ROOT, INNER, OUTER, CODE, TYPE, NAME, FILE, TABLE = (
    800, *range(1024, 1024 + 10 * 256, 256))

# From 3.13 the offsets are in a table, which here gives those of 3.12.
TABLE_OF_3_14 = {5: 40 + 704, 8: 0, 9: 72, 24: 8, 26: 56, 27: 136, 32: 8, 33: 0, 34: 56, 36: 70,
                 40: 112, 42: 128, 43: 136, 44: 68, 48: 192, 51: 8, 53: 24, 75: 16, 76: 32, 78: 32,
                 79: 16, 80: 40}


def pointers_of(minor):
    objects = {CODE + 8: TYPE, TYPE + 24: TYPE + 64}
    if minor == 10:
        return objects | {
            32: INTERPRETER, INTERPRETER + 8: THREAD, THREAD + 24: INNER, THREAD + 48: ANCHOR,
            ANCHOR + 8: ROOT, INNER + 24: OUTER, INNER + 32: CODE, OUTER + 32: CODE,
            CODE + 104: FILE, CODE + 112: NAME, CODE + 120: TABLE}
    objects |= {CODE + 112: FILE, CODE + 128: NAME, CODE + 136: TABLE,
                INNER + 56: CODE + 194, OUTER + 56: CODE + 192}
    if minor == 11:
        return objects | {
            40: INTERPRETER, INTERPRETER + 16: THREAD, THREAD + 56: ANCHOR, ANCHOR + 8: INNER,
            ANCHOR + 16: ROOT, INNER + 48: OUTER, INNER + 32: CODE, OUTER + 32: CODE}
    objects |= {INTERPRETER + 72: THREAD, INNER: CODE, OUTER: CODE, INNER + 8: OUTER,
                OUTER + 8: ANCHOR}
    if minor == 12:
        return objects | {40: INTERPRETER, THREAD + 56: ANCHOR + 80, ANCHOR + 80: INNER}
    return objects | {744: INTERPRETER, THREAD + 56: INNER}


def memory_of(minor):
    memory = bytearray(BASE)
    if minor > 12:
        struct.pack_into("<8sQ", memory, 0, b"xdebugpy", 0x030000f0 | minor << 16)
        for word, offset in TABLE_OF_3_14.items():
            struct.pack_into("<Q", memory, 8 * word, offset)
    for place, target in pointers_of(minor).items():
        struct.pack_into("<Q", memory, place, BASE + target)
    memory[ANCHOR + 70] = 3
    struct.pack_into("5s", memory, TYPE + 64, b"code")
    struct.pack_into("<Q8xB", memory, NAME + 16, 4, 0x64)
    struct.pack_into("<Q8xB", memory, FILE + 16, 4, 0x28)
    struct.pack_into("<Q8x8s", memory, TABLE + 16, 8, b"\xd9\x04\x09\xe8\x43\x01\xf8\x80")
    memory[NAME + 40:NAME + 56] = b"work" * 4
    memory[FILE + 56:FILE + 80] = "測.py".encode("utf-16-le") * 3
    return memory


def generate(sonde, out):
    for minor in 10, 11, 12, 14:
        for is_cut in 0, 1:
            (out / f"{minor}-{is_cut}").write_bytes(bytes([minor, is_cut]) + memory_of(minor))
