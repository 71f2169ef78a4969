"""Several events in one of perf's files: kinds of core, and groups that their leader samples."""

import struct

import pytest
from foreign_files import IN_USER, padded, perf_record_of, words

HARDWARE, RAW, CORE, ATOM = 0, 4, 4 << 32, 10 << 32
IP, TID, TIME, READ, PERIOD, IDENTIFIER = 1, 2, 4, 0x10, 0x100, 0x10000
INHERIT, SAMPLE_ID_ALL = 1 << 1, 1 << 18
IDS_OF_GROUP = 4 | 8


def perf_data(sonde, events, samples, inherit=False):
    """Events are (name or None, type, config). A sample is (event, tid, period or the sums)."""
    fields = IDENTIFIER | IP | TID | TIME | PERIOD | READ * isinstance(samples[0][2], tuple)
    data = b"PERFILE2" + words(16)
    for number, (name, kind, config) in enumerate(events, 1):
        data += perf_record_of(64, struct.pack("<II5Q80x", kind, 128, config, 1, fields,
                                               IDS_OF_GROUP, SAMPLE_ID_ALL | INHERIT * inherit)
                               + words(number))
        data += perf_record_of(78, words(2, number) + padded(name)) if name else b""
    for time, (event, tid, amount) in enumerate(samples, 1):
        rest = words(amount) if isinstance(amount, int) else words(
            1, len(amount), *(word for pair in enumerate(amount, 1) for word in pair[::-1]))
        data += perf_record_of(9, words(event + 1, 0x1000) + struct.pack("<IIQ", 7, tid, time)
                               + rest, IN_USER)
    (sonde.dir / "perf.data").write_bytes(data)
    return "perf.data"


def script(sonde, names):
    (sonde.dir / "script").write_text("".join(
        f"app 7 1.{time:06}: {10 ** time} {name}:\n\t1000 f (/app)\n\n"
        for time, name in enumerate(names)))
    return "script"


def weight(sonde, *arguments):
    return sum(row["self"] for row in sonde.report(*arguments)["rows"])


def others(sonde, *arguments):
    notes = sonde.report(*arguments)["quality"]["notes"]
    return [name for note in notes if note["reason"] == "other-events"
            for name in note["text"].split(": ")[1].split(", ")]


JOINED = [
    ["cpu_atom/cycles/", "cpu_core/cycles/"],
    ["cpu_atom/cycles/Pu", "cpu_core/cycles/Pu", "cpu_lowpower/cycles/Pu"],
    ["cpu_core/cycles:ppp/", "cpu_atom/cycles:ppp/"],
    ["cpu_atom/cycles,period=9/", "cpu_core/cycles,period=9/"],
    ["armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/"],
]


@pytest.mark.parametrize("names", JOINED, ids=str)
def test_kinds_of_core_are_one_event(sonde, names):
    data = perf_data(sonde, [(name, HARDWARE, 0) for name in names],
                     [(event, 7, 10 ** event) for event in range(len(names))])
    for path in data, script(sonde, names):
        assert weight(sonde, "--event", "cycles", path) == int("1" * len(names))
        assert not others(sonde, path)


def test_without_names_they_are_joined_by_their_codes(sonde):
    path = perf_data(sonde, [(None, HARDWARE, kind | code) for code in (0, 1)
                             for kind in (ATOM, CORE)], [(i, 7, 10 ** i) for i in range(4)])
    assert (weight(sonde, path), weight(sonde, "--event", "instructions", path)) == (11, 1100)


@pytest.mark.parametrize("names, shown, named", [
    (["cpu_atom/event=0xc4/", "cpu_core/event=0xc4/"], 1, ["cpu_core/event=0xc4/"]),
    (["cpu_atom/cycles/u", "cpu_core/cycles/k"], 1, ["cpu_core/cycles/k"]),
    (["uncore_0/clockticks/", "uncore_1/clockticks/"], 1, ["uncore_1/clockticks/"]),
    (["cpu_atom/cycles/", "cpu_core/cycles/", "cpu_core/cycles/"], 11, ["cpu_core/cycles/"]),
])
def test_what_stays_apart_is_named(sonde, names, shown, named):
    path = perf_data(sonde, [(name, RAW, 0) for name in [*names, "idle"]],
                     [(event, 7, 10 ** event) for event in range(len(names))])
    assert (weight(sonde, path), others(sonde, path)) == (shown, named)
    assert named[0] in sonde.run("report", path).stdout


@pytest.mark.parametrize("inherit, samples, expected", [
    (True, [(7, 100), (8, 30), (7, 200), (8, 60), (8, 5)], {7: 200, 8: 65}),
    (False, [(7, 100), (8, 130), (7, 230), (8, 260)], {7: 200, 8: 60}),
])
def test_an_inherited_counter_has_a_sum_for_each_thread(sonde, inherit, samples, expected):
    path = perf_data(sonde, [("cycles", HARDWARE, 0), ("instructions", HARDWARE, 1)],
                     [(0, tid, (value, 3 * value)) for tid, value in samples], inherit)
    for tid, value in expected.items():
        assert weight(sonde, "--thread", tid, path) == value
        assert weight(sonde, "--thread", tid, "--event", "instructions", path) == 3 * value
