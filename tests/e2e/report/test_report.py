"""Flat reports and folded stacks, on profiles whose every sample is known."""

import csv
import fcntl
import io
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios

import pytest
from pytest import approx

from synthetic import (BLOCKED, BY_FRAME_POINTER, CUT_COPY_ENDED, CUT_NO_TABLES, MS, NOTES, SYSTEM,
                       Frame, Synthetic)

LONG_NAME = ("std::vector<std::pair<std::basic_string<char, std::char_traits<char> >, int>, "
             "std::allocator<std::pair<int, int> > >::operator<<(std::pair<int, int> const&)")
HOSTILE = [b"</script><b>", b'quo"te,comma', b"semi;colon", b"new\nline", b"=SUM(A1)",
           b"latin\xe9\xff", b"\x1b]0;title\x07", "\u202ereversed".encode(), b"100%s%n"]


@pytest.fixture
def simple(sonde):
    profile = Synthetic(lost=3)
    profile.add("main;solve:41", 50).add("main;solve:42;dot:7*", 30)
    profile.add("main;solve:43;exp@libm.so", 19, tid=101, name="helper")
    profile.add("main;rare", 1, tid=200, pid=200)
    profile.module("libidle.so")
    return profile.write(sonde.dir / "simple.sonde")


def on_terminal(sonde, columns, *arguments, **options):
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    sonde.run(*arguments, stdout=slave, stderr=slave, **options)
    os.close(slave)
    output = b""
    with open(master, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            output += terminal.read(4096)
    return output.decode()


def test_json_has_the_promised_keys_and_the_hottest_self_first(sonde, simple):
    report = sonde.report(simple)
    assert (report["schema"], report["event"], report["unit"]) == (1, "cpu-clock", "seconds")
    assert [row["name"] for row in report["rows"]] == ["solve", "dot", "exp", "rare", "main"]
    assert report["rows"][0].items() >= {
        "name": "solve", "module": "program", "file": "/src/program.c", "line": 1,
        "self_samples": 50, "self": 0.05, "total": 0.099, "blocked": 0, "self_share": 0.5,
        "total_share": 0.99}.items()
    assert report["quality"].items() >= {
        "samples": 100, "lost_samples": 3, "finished": True, "complete_stacks": 1, "named": 1,
        "with_line": 1, "sampled_seconds": 0.1, "unsampled_system_seconds": 0, "cpu_seconds": 0.1,
        "notes": []}.items()


@pytest.mark.parametrize("by, key, expected", [
    ("line", "line", [(41, 50), (7, 30), (10, 19), (10, 1), (10, 0), (42, 0), (43, 0)]),
    ("file", "name", [("/src/program.c", 100)]),
    ("module", "name", [("program", 81), ("libm.so", 19)]),
    ("thread", "tid", [(100, 80), (101, 19), (200, 1)]),
    ("process", "pid", [(100, 99), (200, 1)]),
])
def test_every_grouping_shares_out_all_samples(sonde, simple, by, key, expected):
    rows = sonde.report("--by", by, simple)["rows"]
    assert [(row[key], row["self_samples"]) for row in rows] == expected


def test_modules_without_samples_are_listed_on_request(sonde, simple):
    assert sonde.rows("--by", "module", "--unsampled", simple)["libidle.so"]["total"] == 0
    assert "libidle.so" in sonde.run("report", "--by", "module", "--unsampled", simple).stdout


def test_a_threshold_drops_small_rows_and_keeps_their_callers(sonde, simple):
    assert set(sonde.rows("--threshold", "19", simple)) == {"solve", "dot", "exp", "main"}
    text = sonde.run("report", "--threshold", "20", simple).stdout
    assert "exp" not in text and "2 more rows, with 20.0%" in text


def test_csv_equals_json_and_tells_its_quality_aside(sonde, simple):
    done = sonde.run("report", "--format", "csv", simple)
    rows = [(row["name"], float(row["total"])) for row in csv.DictReader(io.StringIO(done.stdout))]
    assert rows == [(row["name"], row["total"]) for row in sonde.report(simple)["rows"]]
    assert "100 samples, 3 lost" in done.stderr


def test_samples_count_by_weight_in_every_view(sonde):
    profile = Synthetic().add("main;bursts", 900, 100, event="cycles")
    path = profile.add("main;steady", 100, 8100, event="cycles").write(sonde.dir / "p.sonde")
    assert sonde.report(path)["unit"] == "events"
    for shape in [], ["--graph"], ["--tree"], ["--bottom-up"], ["--by", "line"]:
        steady = sonde.rows(*shape, path)["steady"]
        assert (steady["total"], steady["total_share"]) == (810000, 0.9)
    assert sonde.stacks(path) == {("main", "bursts"): 90000, ("main", "steady"): 810000}


def test_waiting_and_system_time_are_no_functions_self_time(sonde):
    profile = Synthetic().add("main;spin", 90)
    profile.add("main;nap;nanosleep@libc.so.6", 1, 200 * MS, state=BLOCKED, syscall="nanosleep")
    profile.add("main;lock;wait@libc.so.6", 2, 50 * MS, state=BLOCKED, syscall="futex")
    path = profile.add("main;spin", 10, state=SYSTEM, syscall="read").write(sonde.dir / "p.sonde")
    rows, report = sonde.rows(path), sonde.report(path)
    assert [rows[name]["total_share"] for name in ("spin", "nap", "lock")] == [0.25, 0.5, 0.25]
    assert [rows[name]["blocked"] for name in ("spin", "nap", "main")] == [0, 0.2, 0.3]
    assert (rows["spin"]["self"], rows["[system: read]"]["self"]) == (0.09, 0.01)
    assert [(wait["syscall"], wait["name"]) for wait in report["waits"]] == [
        ("nanosleep", "nap"), ("futex", "lock")]
    assert (report["quality"]["sampled_seconds"], report["quality"]["named"]) == (0.1, 1)
    assert re.search(r"100 ms +futex +lock", sonde.run("report", path).stdout)
    assert ("main", "lock", "wait", "[blocked: futex]") in sonde.stacks(path)


def test_quality_names_the_module_the_reason_and_the_fix(sonde):
    profile = Synthetic().add("main;good", 70).add("asm@libfast.so", 20, end=CUT_NO_TABLES)
    profile.add([Frame("main", origin=BY_FRAME_POINTER), Frame("bare", 0, module="libbare.so")], 10)
    path = profile.write(sonde.dir / "p.sonde")
    quality = sonde.report(path)["quality"]
    assert [quality[key] for key in ("complete_stacks", "with_line", "inferred_stacks")] == approx(
        [0.8, 0.9, 0.1])
    assert [(note["module"], note["share"]) for note in quality["notes"]] == [
        ("libfast.so", 0.2), ("libbare.so", 0.1)]
    assert all(note["reason"] and note["advice"] for note in quality["notes"])
    assert "stacks are cut in libfast.so: no unwind tables" in sonde.run("report", path).stdout
    assert sonde.stacks(path)["[cut: no unwind tables]", "asm"] == 20 * MS


def test_sleeping_threads_do_not_dilute_the_quality(sonde):
    profile = Synthetic().add("main;solve", 3).add("odd@libodd.so", 1, end=CUT_NO_TABLES)
    profile.add("idle", weight=900 * MS, state=BLOCKED, syscall="futex", tid=101)
    profile.add("nap@libnap.so", weight=100 * MS, state=BLOCKED, end=CUT_NO_TABLES, tid=102)
    quality = sonde.report(profile.write(sonde.dir / "p.sonde"))["quality"]
    assert quality["complete_stacks"] == 0.75
    assert [(note["share"], note["text"]) for note in quality["notes"]] == [
        (0.25, "stacks are cut in libodd.so: no unwind tables"),
        (0.1, "while blocked, stacks are cut in libnap.so: no unwind tables")]
    text = sonde.run("report", "p.sonde").stdout
    assert "while running, stacks 75.0% complete" in text
    assert text.count("-fasynchronous-unwind-tables") == 1


@pytest.mark.parametrize("refused", [False, True])
def test_a_sampler_is_not_advised_where_it_was_refused(sonde, refused):
    profile = Synthetic().add("deep", end=CUT_COPY_ENDED)
    if refused:
        profile.row(NOTES, 0, profile.text("stacks-unreadable"), profile.text("Yama refused"))
    text = sonde.run("report", profile.write(sonde.dir / "p.sonde")).stdout
    assert ("--sampler" in text) != refused


def test_an_event_is_chosen_by_any_of_its_names(sonde):
    profile = Synthetic().add("timed").add("faulting", event="page-faults")
    profile.write(sonde.dir / "p.sonde")
    assert set(sonde.rows("--event", "faults")) == {"faulting"}


def test_namesakes_in_other_files_or_modules_stay_apart(sonde):
    profile = Synthetic()
    for count, place in enumerate([{"file": "a.c"}, {"file": "b.c"}, {"module": "lib.so"}], 1):
        profile.add(["main", Frame("helper", **place)], count)
    profile.add(["main", Frame("helper", file="../src/a.c", inlined=True)], 10)
    rows = sonde.report(profile.write(sonde.dir / "p.sonde"))["rows"]
    assert [row["self_samples"] for row in rows if row["name"] == "helper"] == [11, 3, 2]


@pytest.mark.parametrize("columns", [50, 80, 120])
@pytest.mark.parametrize("shape", ["--by=line", "--tree", "--graph"])
def test_text_fits_the_terminal_and_keeps_the_telling_part_of_a_name(sonde, columns, shape):
    path = Synthetic().add(["main", Frame(LONG_NAME)], 5).write(sonde.dir / "p.sonde")
    coloured = on_terminal(sonde, columns, "report", shape, path.name)
    plain = re.sub(r"\x1b\[[\d;]*m", "", coloured)
    assert plain != coloured
    assert max(map(len, plain.splitlines())) <= columns
    assert "operator<<" in plain


def test_colour_is_only_for_a_terminal_that_wants_it(sonde):
    path = Synthetic().add(["main", Frame(LONG_NAME)], 5).write(sonde.dir / "p.sonde")
    assert "\x1b" not in on_terminal(sonde, 80, "report", path, env={"NO_COLOR": "1"})
    piped = sonde.run("report", "--full-names", path).stdout
    assert "\x1b" not in piped and LONG_NAME in piped


def test_a_long_wait_shows_progress_on_a_terminal(sonde):
    master, slave = pty.openpty()
    with sonde.start(sonde.path, "report", "-", stdin=subprocess.PIPE, stderr=slave) as report:
        assert select.select([master], [], [], 60)[0] and b"reading..." in os.read(master, 4096)
        output = report.communicate("main;solve 5\n")[0]
    os.close(master)
    os.close(slave)
    assert "solve" in output and "reading" not in output


def test_hostile_names_stay_text(sonde):
    profile = Synthetic(command=b"\x1b[2Jcommand")
    for name in HOSTILE:
        profile.add(["main", Frame(name, module=name, file=name)], name=name, end=CUT_NO_TABLES)
    path = profile.write(sonde.dir / "p.sonde")
    shapes = ["--tree", "--graph", *(f"--by={by}" for by in ("line", "file", "module", "thread"))]
    commands = [("report", shape, path) for shape in shapes] + [("diff", path, path)]
    for command in commands:
        for form in "text", "csv", "json":
            done = sonde.run(*command, "--format", form, errors="strict")
            assert not re.search("[\0-\t\v-\x1f\u202e]", done.stdout + done.stderr)
            if form == "json":
                assert "</" not in done.stdout and json.loads(done.stdout)["rows"]
            if form == "csv":
                table = list(csv.reader(io.StringIO(done.stdout)))
                assert len(set(map(len, table))) == 1
                assert not any(cell.startswith("=") for row in table for cell in row)
    assert {"</script><b>", "new\nline", "latin\\xe9\\xff"} <= set(sonde.rows(path))
    assert [len(stack) for stack in sonde.stacks(path)] == [3] * len(HOSTILE)


def test_a_profile_without_samples_is_reported_as_such(sonde):
    path = Synthetic().write(sonde.dir / "p.sonde")
    assert "no samples" in sonde.run("report", path).stdout
    report = sonde.report(path)
    assert (report["rows"], report["quality"]["named"]) == ([], None)
    assert sonde.run("report", "--format", "csv", path).stdout.startswith("name,module,")
    assert sonde.stacks(path) == {}


@pytest.mark.parametrize("arguments", [
    "--tree --graph", "--tree --by thread", "--by colour", "--threshold 101", "--time 3-1",
    "--time soon", "--pid abc", "--unsampled"])
def test_wrong_usage_exits_2(sonde, simple, arguments):
    assert "--help" in sonde.run("report", *arguments.split(), simple, status=2).stderr


def test_a_full_disk_is_an_error(sonde, simple):
    with open("/dev/full", "w") as full:
        assert "No space left" in sonde.run("report", simple, stdout=full, status=1).stderr


def test_one_file_is_one_row_however_its_path_is_spelled(sonde):
    profile = Synthetic()
    for path in "/p/x.h", "/p/build/../x.h", "/p/./a//b/../../x.h", "../../y.h", "a/../../../y.h":
        profile.add([Frame("f", file=path)])
    rows = sonde.rows("--by", "file", profile.write(sonde.dir / "p.sonde"))
    assert {name: row["self_samples"] for name, row in rows.items()} == {
        "/p/x.h": 3, "../../y.h": 2}


def test_unsampled_rows_obey_the_filters(sonde, simple):
    rows = sonde.report("--by", "thread", "--unsampled", "--pid", "200", simple)["rows"]
    assert [row["tid"] for row in rows] == [200]


@pytest.mark.parametrize("order", [1, -1])
def test_each_module_filter_is_a_name_or_a_path_by_itself(sonde, simple, order):
    first, second = ["^libm", "synthetic/program"][::order]
    rows = sonde.rows("--by", "module", "--module", first, "--module", second, simple)
    assert set(rows) == {"program", "libm.so"}


def test_a_dash_is_never_a_file(sonde, simple):
    assert "</html>" in sonde.run("view", "-o", "-", simple).stdout
    assert "wall-time" in sonde.run("stat", "-o", "-", "true").stdout
    assert "name a file" in sonde.run("merge", "-o", "-", simple, status=2).stderr
    assert "name a file" in sonde.run("record", "-o", "-", "true", status=None).stderr
    assert not (sonde.dir / "-").exists()
