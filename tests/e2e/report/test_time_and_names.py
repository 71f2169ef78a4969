"""Ranges of time, phases, rotating recordings as one run, and the filters that name functions."""

from datetime import datetime, timezone

import pytest
from synthetic import BLOCKED, CUT_COPY_ENDED, MS, Frame, Synthetic

SECOND = 1000 * MS
EVENING = int(datetime(2026, 3, 1, 23, 58, tzinfo=timezone.utc).timestamp()) * SECOND


@pytest.fixture(autouse=True)
def in_utc(sonde):
    sonde.env["TZ"] = "UTC"


def write_minutes(sonde, minutes, rotation=7, booted=0):
    """A rotating recording that passes midnight. Each minute has a function of its own."""
    (sonde.dir / "night").mkdir(exist_ok=True)
    for minute in minutes:
        part = Synthetic(rotation=rotation, start=(minute - booted) * 60 * SECOND,
                         began=EVENING + minute * 60 * SECOND)
        part.add(f"main;minute{minute}", weight=SECOND // 2).add(f"main;minute{minute}", 59, SECOND)
        part.sleep(SECOND // 2).write(sonde.dir / f"night/p.{minute}.sonde")


def minutes_in(sonde, *options):
    return sorted(int(name[6:]) for name in sonde.rows(*options) if name.startswith("minute"))


def test_a_folder_of_parts_is_one_run_of_one_thread(sonde):
    write_minutes(sonde, range(5))
    sonde.run("merge", "-o", "whole.sonde", "night")
    for operand in "night", "whole.sonde":
        report = sonde.report("--by", "thread", operand)
        assert [row["self"] for row in report["rows"]] == [5 * 59.5]
        assert report["quality"]["elapsed_seconds"] == 300 and not report["quality"]["notes"]
        assert report["quality"]["began"] == "2026-03-01T23:58:00.000Z"
        first_line = sonde.run("report", operand).stdout.splitlines()[0]
        assert first_line == f"Profile   {operand}, begun 2026-03-01 23:58:00 UTC"


def test_missing_parts_are_told_of_in_any_order(sonde):
    write_minutes(sonde, [1, 2, 4])
    for operands in ["night"], ["night/p.4.sonde", "night/p.1.sonde", "night/p.2.sonde"]:
        quality = sonde.report(*operands)["quality"]
        assert quality["elapsed_seconds"] == 240
        assert [note["text"] for note in quality["notes"]] == [
            "the files for 60.00 s of this rotating recording are missing"]


@pytest.mark.parametrize("option, value, minutes", [
    ("--last", "2m", [3, 4]), ("--last", " 1 MIN 1s ", [3, 4]), ("--last", "60", [4]),
    ("--last", "1h", [0, 1, 2, 3, 4]), ("--time", "1m-3m", [1, 2]), ("--time", "240-", [4]),
    ("--time", "23:59-00:01", [1, 2]), ("--time", "0:01 - ", [3, 4]), ("--time", "-23:59", [0]),
    ("--time", "-00:01", [0, 1, 2]), ("--time", "23:00-23:59:00", [0]),
    ("--time", "12:00-13:00", []), ("--time", "00:10-", []), ("--time", "20:00-", [0, 1, 2, 3, 4]),
    ("--time", "2026-03-02 00:00-2026-03-02T00:01", [2])])
def test_a_range_is_of_the_whole_recording(sonde, option, value, minutes):
    write_minutes(sonde, range(5))
    assert minutes_in(sonde, f"{option}={value}", "night") == minutes


def test_recordings_in_one_folder_follow_each_other_as_on_the_calendar(sonde):
    write_minutes(sonde, [0, 1])
    write_minutes(sonde, [3, 4], rotation=9, booted=3)
    sonde.run("merge", "-o", "both.sonde", "night")
    for operand in "night", "both.sonde":
        assert minutes_in(sonde, "--last", "1m", operand) == [4]
        assert minutes_in(sonde, "--time", "1m-4m", operand) == [1, 3]
        assert minutes_in(sonde, "--time", "23:58-23:59", operand) == [0]
        lines = sonde.run("report", "--by", "time", operand).stdout
        assert lines.index("minute1") < lines.index("minute3")
        assert "the files for 60.00 s" in sonde.report(operand)["quality"]["notes"][0]["text"]


def test_clock_times_are_local(sonde):
    write_minutes(sonde, range(5))
    sonde.env["TZ"] = "CET-1"
    assert minutes_in(sonde, "--time", "01:00-01:01", "night") == [2]
    assert "begun 2026-03-02 00:58:00 CET" in sonde.run("summary", "night").stdout


@pytest.mark.parametrize("options, cause", [
    (["--last", "1h30"], "a length of time"), (["--last", "0"], "a length of time"),
    (["--last", "soon"], "a length of time"), (["--time", "14:05-10"], "clock times"),
    (["--time", "25:00-"], "clock times"), (["--time", "1-", "--last", "1"], "only one"),
    (["--time", "14:05-"], "does not say when it began")])
def test_a_range_that_means_nothing_is_refused(sonde, options, cause):
    Synthetic().add("main", 3).write(sonde.dir / "p.sonde")
    assert cause in sonde.run("report", *options, status=2).stderr


def test_phases_are_named_after_the_call_that_sets_them_apart(sonde):
    profile = Synthetic().add("main;setup;hash", 500)
    for _ in range(250):
        profile.add("main;solve;step;kernel", 3).add("main;solve;step;hash")
    profile.sleep(300 * MS).add("main;output;format", 200).write(sonde.dir / "p.sonde")
    rows = sonde.report("--by", "time")["rows"]
    assert [(row["from"], row["to"], row["within"], row["hottest"]) for row in rows] == [
        (0, 0.5, "setup", "hash"), (0.5, 1.5, "solve", "kernel"), (1.5, 1.8, None, "hash"),
        (1.8, 2, "output", "format")]
    assert sum(row["self"] for row in rows) == pytest.approx(1.7)
    assert "0.5-1.5  58.8%" in sonde.run("report", "--by", "time").stdout
    assert len(sonde.report("--by", "time", "-n", "2")["rows"]) == 2
    assert [row["within"] for row in sonde.report("--by", "time", "--time", "0.2-1")["rows"]] == [
        "setup", "solve"]


def test_a_run_that_does_the_same_throughout_is_one_phase(sonde):
    profile = Synthetic()
    for i in range(3000):
        profile.add(f"main;work;f{i * 7919 % 40}")
    profile.write(sonde.dir / "p.sonde")
    assert [row["within"] for row in sonde.report("--by", "time")["rows"]] == ["work"]


def test_a_long_wait_is_a_phase_as_long_as_itself(sonde):
    profile = Synthetic().add("main;work", 1000)
    profile.add("main;fetch", weight=SECOND, state=BLOCKED, syscall="read").add("main;work", 1000)
    profile.write(sonde.dir / "p.sonde")
    rows = sonde.report("--by", "time")["rows"]
    assert [(row["to"], row["within"], round(row["cpus"], 2)) for row in rows] == [
        (1, "work", 1), (2, "fetch", 0), (3, "work", 1)]


def test_phases_need_a_timeline(sonde):
    Synthetic(timeline=False).add("main").write(sonde.dir / "p.sonde")
    assert "no timeline" in sonde.run("report", "--by", "time", status=1).stderr


def test_by_command_sums_the_processes_of_one_name(sonde):
    profile = Synthetic().add("main", 2, process="make")
    for pid in range(200, 204):
        profile.add("main", 3, pid=pid, tid=pid, process="cc1")
    profile.write(sonde.dir / "p.sonde")
    assert [(row["name"], row["processes"], row["self_samples"])
            for row in sonde.report("--by", "command")["rows"]] == [("cc1", 4, 12), ("make", 1, 2)]


@pytest.fixture
def calls(sonde):
    profile = Synthetic().add("main;solve*;solve_row;memcpy", 4).add("main;load;memcpy", 2)
    profile.add("solve;solve;dot", 1, end=CUT_COPY_ENDED)
    profile.add("main;solve*;read", 3, state=BLOCKED, syscall="read").write(sonde.dir / "p.sonde")


def stacks_of(sonde, *options):
    return {";".join(stack): weight // MS for stack, weight in sonde.stacks(*options).items()}


def test_root_begins_stacks_at_its_outermost_call_and_drops_the_others(sonde, calls):
    assert stacks_of(sonde, "--root", "^solve$") == {
        "solve;solve_row;memcpy": 4, "solve;solve;dot": 1, "solve;read;[blocked: read]": 3}
    assert "Filtered  to 80.0%" in sonde.run("report", "--root", "solve").stdout
    assert "solve" in sonde.run("report", "--root", "slove", status=1).stderr


@pytest.mark.parametrize("options", [[], ["--fold-recursion"]])
def test_a_root_that_is_hidden_still_keeps_its_stacks(sonde, calls, options):
    assert stacks_of(sonde, "--root", "^solve$", "--hide", "^solve$", *options) == {
        "solve_row;memcpy": 4, "dot": 1, "read;[blocked: read]": 3}


def test_hidden_frames_do_not_count_as_unnamed(sonde, calls):
    quality = sonde.report("--only", "dot")["quality"]
    assert (quality["named"], quality["with_line"]) == (1, 1)


@pytest.mark.parametrize("option, value", [("--time", "0-1"), ("--last", "1s"), ("--region", "a")])
def test_a_second_window_does_not_silently_replace_the_first(sonde, calls, option, value):
    assert "only once" in sonde.run("report", option, value, option, value, status=2).stderr


def test_only_keeps_all_the_time_and_what_was_waiting(sonde, calls):
    found = stacks_of(sonde, "--only", "main", "--only", "solve_")
    assert (found["main;solve_row"], found["main"], found["main;[blocked: read]"]) == (4, 2, 3)
    assert sum(found.values()) == 10


@pytest.mark.parametrize("pattern, names", [
    ("operator()", ["A::operator()"]), ("operator*", ["A::operator*"]),
    ("operator|", ["A::operator|"]), ("solve()", ["solve()"]),
    ("solve_|operator<", ["A::operator<", "solve_all()"])])
def test_a_pattern_that_is_part_of_a_name_means_that_name(sonde, pattern, names):
    profile = Synthetic()
    for name in "A::operator() A::operator* A::operator| A::operator< solve() solve_all()".split():
        profile.add([Frame(name)])
    profile.write(sonde.dir / "p.sonde")
    assert sorted(sonde.rows("--focus", pattern)) == names
