"""Writes profiles with exactly known contents. It follows docs/file-format.md and shares no code
with Sonde, so it checks that page too.

    profile = Synthetic()
    profile.add("main;solve:41;dot*", count=9)      # line 41 of solve, into which dot is inlined
    profile.add(["main", Frame("a;b", module="libm.so")], weight=5 * MS, end=CUT_NO_TABLES)
    profile.write(sonde.dir / "p.sonde")
"""

import ctypes
import struct
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

MS = 1_000_000
HEADER = b"\x89SONDE\r\n" + struct.pack("<I", 1)
(STRINGS, RUNS, EVENTS, PROCESSES, THREADS, MODULES, MAPPINGS, FUNCTIONS, LOCATIONS, FRAMES,
 STACKS, NOTES, FACTS, COUNTS, MARKS, TOTALS, SAMPLES) = range(1, 18)
SIZES, WAITS = 19, 20
RUNNING, BLOCKED, SYSTEM, KERNEL, NOT_SAMPLED, RUNNABLE = range(6)
COMPLETE, CUT_COPY_ENDED, CUT_NO_TABLES = range(3)
BY_TABLES, BY_FRAME_POINTER = 1, 4
START = 1000 * MS
ROWS_IN_A_CHUNK = 16384

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_xxh3.argtypes, _xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64


def checksum(data):
    return struct.pack("<I", _xxh3(data, len(data)) & 0xffffffff)


def varint(value):
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7f | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def chunk(kind, content, required=True):
    head = b"SNDC" + struct.pack("<HHII", kind, required, len(content), len(content))
    head += checksum(content)
    return head + checksum(head) + content


def rows_chunk(kind, rows):
    columns = (b"".join(map(varint, column)) for column in zip_longest(*rows, fillvalue=0))
    return chunk(kind, varint(len(rows)) + b"".join(
        struct.pack("<BI", 0, len(column)) + column for column in columns))


def chunk_spans(data):
    """The kind, start and end of each chunk of a sound file."""
    at = len(HEADER)
    while at < len(data):
        kind, _, size = struct.unpack_from("<HHI", data, at + 4)
        yield kind, at, at + 24 + size
        at += 24 + size


@dataclass(frozen=True)
class Frame:
    """Text may be bytes."""
    name: str
    line: int = 10
    inlined: bool = False
    module: str = "program"
    file: str = "/src/program.c"
    declared: int = 1
    origin: int = BY_TABLES
    md5: str = ""
    unnamed: bool = False
    in_scalar_loop: bool = False

    @classmethod
    def parse(cls, word):
        """From NAME[:LINE][@MODULE][*], where the star means inlined."""
        rest, _, module = word.rstrip("*").partition("@")
        name, _, line = rest.partition(":")
        return cls(name, int(line or 10), word.endswith("*"), module or "program")


GAP, UNKNOWN_MODULE = Frame("[caller unknown]", 0, module="[unknown]", file="", declared=0), 4


class Synthetic:
    """Samples follow each other in time, thread by thread, from the start of the run."""

    def __init__(self, command="program", finished=True, lost=0, rank=None, timeline=True,
                 job="", size=0, began=0, signal=0, rotation=0, start=0):
        """A part of a rotating recording has that one's id, and a later `start`."""
        self.command, self.finished, self.lost = command, finished, lost
        self.rank, self.timeline = rank, timeline
        self.job, self.size, self.began, self.signal = job, size, began, signal
        self.rotation, self.start = rotation, START + start
        self.tables = defaultdict(dict)
        self.tables[STRINGS][b""] = 0
        self.samples = []
        self.clocks = defaultdict(lambda: self.start)

    def row(self, kind, *values):
        return self.tables[kind].setdefault(values, len(self.tables[kind]))

    def text(self, text):
        data = text if isinstance(text, bytes) else text.encode()
        return self.tables[STRINGS].setdefault(data, len(self.tables[STRINGS]))

    def thread(self, tid=100, pid=100, name="program", process="program", life=()):
        """`life` is its start and end, in milliseconds of the run."""
        process = self.row(PROCESSES, 0, pid, 1, 0 if self.rank is None else self.rank + 1,
                           self.text(process), self.text(self.command))
        return self.row(THREADS, process, tid, self.text(name), *(START + ms * MS for ms in life))

    def module(self, name):
        if name == GAP.module:
            return self.row(MODULES, self.text(name), 0, UNKNOWN_MODULE)
        folder = b"/synthetic/" if isinstance(name, bytes) else "/synthetic/"
        return self.row(MODULES, self.text(folder + name), self.text("ab" * 20), 0)

    def scalar_loop(self, function, file, frame):
        """The last columns of a frame."""
        innermost, scalar_on_data = 1, 4
        if not frame.in_scalar_loop:
            return ()
        return 1 + self.row(LOCATIONS, function, file, frame.line, 0, innermost,
                            frame.line), scalar_on_data

    def stack(self, frames, end):
        stack, location, outer = self.row(STACKS, 0, end), None, None
        for frame, following in zip(frames, [*frames[1:], None]):
            module, file = self.module(frame.module), self.text(frame.file)
            function = self.row(FUNCTIONS, module, self.text(frame.name), 0, file, frame.declared,
                                0, frame.unnamed, 0, self.text(frame.md5))
            outer = outer if frame.inlined else frame
            location = self.row(LOCATIONS, function, file, frame.line,
                                location + 1 if frame.inlined else 0)
            if not (following and following.inlined):
                address = 0 if frame == GAP else 0x1000 + 16 * location
                row = self.row(FRAMES, module, address, 0, outer.origin, location + 1,
                               self.text("dwarf"), *self.scalar_loop(function, file, frame))
                stack = self.row(STACKS, stack + 1, row)
        return stack

    def add(self, frames, count=1, weight=MS, end=COMPLETE, state=RUNNING, syscall="",
            event="cpu-clock", **thread):
        """`frames` begin at the root. Keywords left over go to thread()."""
        if isinstance(frames, str):
            frames = frames.split(";")
        frames = [Frame.parse(frame) if isinstance(frame, str) else frame for frame in frames]
        timed = event.endswith("clock")
        event = self.row(EVENTS, self.text(event), 0, 0 if timed else 1, MS)
        thread = self.thread(**thread)
        activity = thread, self.stack(frames, end), event, state, self.text(syscall)
        if not self.timeline:
            self.samples.append((*activity, weight * count, count))
            return self
        for _ in range(count):
            self.clocks[thread] += weight if timed else MS
            self.samples.append((*activity, weight, self.clocks[thread], 1))
        return self

    def wait(self, frames, syscall, weight, kind=0, name="", address=0, holder=0, flags=0,
             count=1, longest=None, state=BLOCKED, **thread):
        """A sample, and the row that tells of its object."""
        self.add(frames, 1, weight, state=state, syscall=syscall, **thread)
        figures = (count, weight if longest is None else longest) if state == BLOCKED else (0, 0)
        self.row(WAITS, *self.samples[-1][:5], self.text(syscall), kind, self.text(name), 0,
                 address, holder, flags, weight, *figures)
        return self

    def sleep(self, ns, **thread):
        """Time in which the thread has no samples."""
        self.clocks[self.thread(**thread)] += ns
        return self

    def mark(self, name, begin, **thread):
        thread = self.thread(**thread)
        self.row(MARKS, thread, self.clocks[thread] + 1, 0 if begin else 1, self.text(name))

    def resident(self, ms, size, kind=0, pid=100):
        self.thread(pid=pid, tid=pid)
        process = next(row for values, row in self.tables[PROCESSES].items() if values[1] == pid)
        self.row(SIZES, process, START + ms * MS, size, kind)

    def bytes(self):
        busy = sum(sample[5] for sample in self.samples if sample[3] != BLOCKED)
        flags = self.finished | 2 * any(sample[3] == BLOCKED for sample in self.samples) | 8
        duration = max(self.clocks.values(), default=self.start) - self.start
        self.tables[RUNS] = {(self.start, self.began, duration, busy, 0, 0, self.lost, 0, flags, 0,
                              self.signal, self.text(self.command), 0, 0, 0, self.text(self.job),
                              self.size, self.rotation): 0}
        tables = {kind: [(number, *row) for row, number in self.tables[kind].items()]
                  for kind in (*range(RUNS, TOTALS), SIZES, WAITS)}
        tables[SAMPLES if self.timeline else TOTALS] = self.samples
        strings = b"".join(text + b"\0" for text in list(self.tables[STRINGS])[1:])
        return HEADER + chunk(STRINGS, varint(1) + strings) + b"".join(
            rows_chunk(kind, rows[at:at + ROWS_IN_A_CHUNK]) for kind, rows in tables.items()
            for at in range(0, len(rows), ROWS_IN_A_CHUNK))

    def write(self, path):
        path.write_bytes(self.bytes())
        return path
