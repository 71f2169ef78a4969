"""A stranger's perf.data, pprof or text: past the limits it is refused, and it is only data."""

import gzip
import json
import os
import re

import pytest
from export_cases import FORMATS
from foreign_files import (PerfData, bare_pprof, message, named_pprof, perf_record_of, pprof_sample,
                           words)
from harness import SANITIZED, require
from synthetic import HEADER, varint

MIB = 1 << 20
DEEPEST = 2 * MIB
PERF = PerfData()
HEAD = b"sim 7 1.0: 1 cycles:\n"


def capped(sonde, data, *arguments, status=1):
    """ASan takes more address space than any cap would leave it."""
    (sonde.dir / "input").write_bytes(data)
    cap = [] if SANITIZED else [require("prlimit"), f"--as={1 << 30}"]
    return sonde.command(*cap, sonde.path, *(arguments or ["report"]), "input", status=status)


def packed(start, repeated, times):
    return gzip.compress(start) + gzip.compress(repeated) * times


def distinct_deep_stacks():
    """Comments use up most of the limit, which is quicker than doing it all with stacks."""
    roots = [(4, message((1, root), (3, root))) for root in range(2, 8)]
    samples = [pprof_sample(b"\1" * MIB + varint(root)) for root in range(2, 8)]
    return packed(named_pprof(b"f", *roots, *samples), message((13, bytes(MIB))), 330)


def forks_of_a_large_process():
    return PERF.pipe(*(PERF.map(f"/absent/{number % 2}", number << 12) for number in range(8000)),
                     *(PERF.fork(pid) for pid in range(8, 8000)))


def events_that_all_claim_the_whole_file():
    events = (PERF.attribute + words(0, MIB)) * 1000
    return b"PERFILE2" + words(104, 144, 104, len(events), *[0] * 8) + events + bytes(MIB)


TOO_LARGE = "unpacks to more than the limit of 384 MiB plus 32 times its size"
PAST_A_LIMIT = {
    "gzip": (lambda: packed(b"main 1\n", b"\n" * MIB, 3000), TOO_LARGE),
    "gzip-of-our-own": (lambda: packed(HEADER, bytes(MIB), 9), "inflates more than 32 times"),
    "zstd": (lambda: PERF.pipe(PERF.compressed(perf_record_of(99, bytes(65000)) * 300, 3000)),
             "records inflate to more than the limit"),
    "zstd-of-small-records": (lambda: PERF.pipe(PERF.compressed(PERF.sample(9) * 10 ** 5, 999)),
                              "records inflate to more than the limit"),
    "forks": (forks_of_a_large_process, TOO_LARGE),
    "perf-events": (lambda: PERF.pipe(perf_record_of(64, PERF.attribute) * 1024), "1024 events"),
    "perf-ids": (events_that_all_claim_the_whole_file, "ids of its events overlap"),
    "pprof-strings": (lambda: packed(named_pprof(b"f"), message((6, b"")) * MIB, 40), TOO_LARGE),
    "pprof-stacks": (distinct_deep_stacks, TOO_LARGE),
    "pprof-depth": (lambda: named_pprof(b"f", pprof_sample(b"\1" * (DEEPEST + 1))), "deeper than"),
    "pprof-name": (lambda: named_pprof(b"f" * (MIB + 1), pprof_sample(b"\1")), "longer than"),
    "pprof-inlining": (lambda: named_pprof(b"f", pprof_sample(b"\1"), inlined=1025), "1024 levels"),
    "pprof-inlining-at-each-step": (
        lambda: named_pprof(b"f", pprof_sample(b"\1" * 10 ** 5), inlined=1024), "the limit of"),
    "folded-depth": (lambda: b"f;" * DEEPEST + b"f 1", "line 1: a stack is deeper than"),
    "folded-name": (lambda: b"f" * (MIB + 1) + b" 1", "line 1: a name is longer than"),
    "script-depth": (lambda: HEAD + b"\t1 f\n" * (DEEPEST + 1), "a stack is deeper than"),
    "script-line": (lambda: packed(HEAD + b"\t1 ", b"f" * MIB, 3000), TOO_LARGE),
    "script-name": (lambda: HEAD + b"\t1 " + b"f" * (MIB + 1), "a name is longer than"),
    "script-inlining": (lambda: HEAD + b"\t1 f (inlined)\n" * 1025, "1024 levels"),
    "script-events": (lambda: b"".join(b"sim 7 1.0: e%d:\n" % number for number in range(1025)),
                      "1024 events"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_a_file_is_refused_within_a_gigabyte(sonde, name):
    make, complaint = PAST_A_LIMIT[name]
    assert complaint in capped(sonde, make()).stderr


def test_a_long_name_costs_its_length_only_once(sonde):
    label = 3, message((1, 3), (2, 2))
    data = named_pprof(b"t" * MIB, (6, b"thread")) + message(pprof_sample(b"\1", label)) * 500000
    assert capped(sonde, data, "export", "-f", "folded", status=0).stdout.endswith("t 500000\n")


def test_a_stack_of_long_names_is_no_folded_line(sonde):
    data = named_pprof(b"f" * 4000, pprof_sample(b"\1" * 10 ** 6))
    assert "names of one stack exceed" in capped(sonde, data, "export", "-f", "folded").stderr


@pytest.mark.parametrize("kind", ["perf.data", "pprof"])
def test_one_library_under_many_paths_is_read_once(sonde, kind):
    libc = os.path.realpath(sonde.command("gcc", "-print-file-name=libc.so.6").stdout.strip())
    build_id = re.search(r"Build ID: (\w+)", sonde.command("readelf", "-n", libc).stdout)[1]
    address = int(re.search(r"(\w+) T qsort@", sonde.command("nm", "-D", libc).stdout)[1], 16)
    paths = {number: ("/." * number + libc).encode() for number in range(1, 51)}
    if kind == "pprof":
        data = message((1, message((1, 1))), (6, b""), (6, build_id.encode())) + b"".join(message(
            (6, path), (3, message((1, number), (5, number + 1), (6, 1))),
            (4, message((1, number), (2, number), (3, address))), pprof_sample(varint(number)))
            for number, path in paths.items())
    else:
        data = PERF.pipe(*(PERF.build_id(path, build_id) + PERF.map(path, number << 24, 1 << 22)
                           + PERF.sample((number << 24) + address)
                           for number, path in paths.items()))
    rows = json.loads(capped(sonde, data, "report", "--format=json", status=0).stdout)["rows"]
    assert sum(row["self_samples"] for row in rows if "qsort" in row["name"]) == 50


@pytest.mark.parametrize("name", ["sim", "jit-7.dump"])
@pytest.mark.parametrize("kind", ["fifo", "device", "private"])
def test_a_path_that_names_no_binary_is_not_read(sonde, name, kind):
    path = sonde.dir / name
    if kind == "fifo":
        os.mkfifo(path)
    elif kind == "device":
        path.symlink_to("/dev/zero")
    else:
        path.write_text("1000 1000 secret\n")
    mapped = PERF.pipe(PERF.build_id(path, "ab" * 20), PERF.map(path, 0x1000), PERF.sample(0x1010))
    for data in mapped, bare_pprof(path, "ab" * 20, 0x1010):
        (sonde.dir / "input").write_bytes(data)
        done = sonde.command(require("strace"), "-f", "-o", "calls", "-e", "open,openat",
                             sonde.path, "report", "input", env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert "+0x" in done.stdout and "secret" not in done.stdout + done.stderr
        opened = re.findall(rf'{name}", (?!.*O_PATH).*', (sonde.dir / "calls").read_text())
        assert kind == "private" or not opened


ESCAPE = b"\x1b]0;x\x07\x9b2J"


@pytest.mark.parametrize("data", [
    PERF.pipe(PERF.exec(ESCAPE), PERF.map(b"/" + ESCAPE, 0x1000), PERF.sample(0x1010)),
    named_pprof(ESCAPE, (1, message((1, 2))), (3, message((1, 0), (5, 2), (6, 2))),
                pprof_sample(b"\1", (2, 1))),
    b"@ 7 1.0: 1 @:\n\t1 @ (@)\n @:1".replace(b"@", ESCAPE),
], ids=["perf.data", "pprof", "perf-script"])
def test_no_escape_sequence_reaches_the_terminal(sonde, data):
    (sonde.dir / "input").write_bytes(data)
    for kind in {*FORMATS, "perfsuite"} - {"pprof"}:
        done = sonde.run("export", "-f", kind, "input", status=None)
        assert "]0" in done.stdout or "only totals" in done.stderr
        assert not re.search("[\x1b\x07\x9b\udc9b]", done.stdout + done.stderr)


def test_piped_perf_script_text_is_not_held(sonde):
    (sonde.dir / "head").write_bytes(HEAD + b"\t1 f\n\n")
    line = f"(cat head; yes '# {'.' * 4000}' | head -c 300000000) | time -f %M sonde report -"
    done = sonde.command("sh", "-c", line.replace("time", require("time")))
    assert " f" in done.stdout and (SANITIZED or int(done.stderr.split()[-1]) < 30_000)


def test_gzipped_perf_script_text_may_be_larger_than_the_limit_on_memory(sonde):
    data = packed(HEAD + b"\t1 f\n\n", b"# " + b"." * MIB + b"\n", 500)
    assert capped(sonde, data, "export", "-f", "folded", status=0).stdout.startswith("f ")
