"""Writes perf.data and pprof files with exactly known contents, also ones that no tool would."""

import ctypes
import struct

from synthetic import varint


def message(*fields):
    """A protocol buffer, from pairs of a field's number and its integer or bytes."""
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


def bare_pprof(path, build_id, address, value=3):
    """Not gzipped, not packed and without names, and in milliseconds."""
    strings = [b"", b"cpu", b"milliseconds", bytes(path), build_id.encode()]
    return message(
        (1, message((1, 1), (2, 2))), *((6, text) for text in strings),
        (3, message((1, 9), (2, 0x400000), (3, 0x500000), (4, 0), (5, 3), (6, 4))),
        (4, message((1, 77), (2, 9), (3, 0x400000 + address))), (2, message((1, 77), (2, value))))


def named_pprof(name, *fields, inlined=1):
    """Has `name` as string 2 and function 1, which location 1 holds that many times."""
    line = message((4, message((1, 1))))
    return message((1, message((1, 1))), (6, b""), (6, b"space"), (6, name),
                   (5, message((1, 1), (2, 2))), (4, message((1, 1)) + line * inlined), *fields)


def pprof_sample(locations, *fields):
    return 2, message((1, locations), (2, 1), *fields)


def zstd(data):
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_compress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2 + [ctypes.c_int]
    library.ZSTD_compress.restype = ctypes.c_size_t
    out = ctypes.create_string_buffer(len(data) + 1024)
    size = library.ZSTD_compress(out, len(out), data, len(data), 1)
    return out[:size]


IN_KERNEL, IN_USER = 1, 2
KERNEL_MARK, USER_MARK = 2 ** 64 - 128, 2 ** 64 - 512


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    data = text if isinstance(text, bytes) else str(text).encode()
    return data + bytes(8 - len(data) % 8)


def perf_record_of(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class PerfData:
    """One event, cpu-clock, with call chains. The methods give records, for pipe() to join."""

    ROUND_END = perf_record_of(68, b"")

    def __init__(self, timed=True, monotonic=False):
        self.timed = timed
        flags = 1 << 18 | monotonic << 25  # sample_id_all and use_clockid
        fields = 0x123 | 4 * timed  # the address, thread, chain and period, and perhaps the time
        self.attribute = struct.pack("<II5Q44xi32x", 1, 128, 0, 1000, fields, 0, flags, monotonic)

    def identity(self, pid, time):
        return struct.pack("<II", pid, pid) + words(time) * self.timed

    def sample(self, *chain, pid=7, time=9, misc=IN_USER):
        mark = USER_MARK if misc == IN_USER else KERNEL_MARK
        return perf_record_of(9, words(chain[0]) + self.identity(pid, time)
                              + words(1000, len(chain) + 1, mark, *chain), misc)

    def map(self, path, start, size=0x1000, offset=0, pid=7, time=2, misc=IN_USER):
        return perf_record_of(1, struct.pack("<II", pid, pid) + words(start, size, offset)
                              + padded(path) + self.identity(pid, time), misc)

    def exec(self, name, pid=7, time=1):
        return perf_record_of(3, struct.pack("<II", pid, pid) + padded(name)
                              + self.identity(pid, time), 1 << 13)

    def task(self, kind, pid, parent, time):
        return perf_record_of(kind, struct.pack("<4IQ", pid, parent, pid, parent, time)
                              + self.identity(pid, time))

    def fork(self, pid, parent=7, time=3):
        return self.task(7, pid, parent, time)

    def exit(self, pid=7, time=10):
        return self.task(4, pid, 1, time)

    @staticmethod
    def build_id(path, digits):
        return perf_record_of(67, struct.pack("<i24s", -1, bytes.fromhex(digits)) + padded(path))

    @staticmethod
    def compressed(records, times=1):
        data = zstd(records) * times
        pieces = (data[at:at + 60000] for at in range(0, len(data), 60000))
        return b"".join(perf_record_of(81, piece) for piece in pieces)

    def pipe(self, *records):
        return b"PERFILE2" + words(16) + perf_record_of(64, self.attribute) + b"".join(records)
