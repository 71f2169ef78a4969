"""Generated code: its names over time, its lines, and the stacks through it."""

import json
import re
from pathlib import Path

import pytest
from harness import PROGRAMS, public_data, require


def line_of(program, mark):
    lines = (PROGRAMS / program).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if mark in line)


def test_code_that_is_replaced_or_moved_keeps_its_names(sonde):
    stacks = sonde.stacks(sonde.record(sonde.compile("toy_jit.c")).profile)
    for name in "first", "second", "third":
        assert stacks.share("main", "run", name) == pytest.approx(1 / 3, abs=0.08)
    lines = {name: (row["file"], row["line"]) for name, row in sonde.rows("--by", "line").items()}
    assert [lines["first"], lines["second"], lines["third"]] == [
        ("toy.src", 10), ("toy.src", 20), ("toy.src", 30)]


@pytest.mark.parametrize("sampler", ["auto", "stop"])
def test_a_perf_map_names_samples_by_the_code_of_their_time(sonde, sampler):
    done = sonde.record(sonde.compile("toy_perf_map.c"), options=["--sampler", sampler])
    Path(f"/tmp/perf-{done.stdout.strip()}.map").unlink()
    stacks = sonde.stacks(done.profile)
    for name in "first", "second", "larger":
        assert stacks.share(name) == pytest.approx(1 / 3, abs=0.12)


def test_unwind_data_of_a_dump_makes_callers_certain(sonde):
    sonde.record(sonde.compile("toy_jit.c"))
    quality = sonde.report()["quality"]
    assert quality["complete_stacks"] > 0.95 and quality["inferred_stacks"] < 0.05


def test_dump_that_is_written_late_names_earlier_samples(sonde):
    stacks = sonde.stacks(sonde.record(sonde.compile("toy_jit.c"), "buffered").profile)
    unsure = stacks.where(lambda stack: " or " in stack[-1]).total / stacks.total
    assert unsure < 0.4
    for name in "first", "second", "third":
        assert 1 / 3 - unsure - 0.08 < stacks.share("main", "run", name) < 1 / 3 + 0.08


def assert_true_callers(stacks, name_of):
    """Most of tiny's instructions are prologue and epilogue, where a frame pointer skips middle."""
    def is_true(stack):
        names = [name_of(frame) for frame in stack]
        grandparent, parent = names[:names.index("tiny")][-2:]
        return parent in ("middle", "interpreted") and grandparent in ("outer", "interpreted")

    in_tiny = stacks.where(lambda stack: "tiny" in map(name_of, stack))
    whole = in_tiny.where(lambda stack: not stack[0].startswith("[cut:"))
    assert in_tiny.total > 0.05 * stacks.total and whole.total > 0.9 * in_tiny.total
    assert whole.where(is_true).total > 0.98 * whole.total


def javascript_name(frame):
    if frame.startswith(("Builtins_Interpreter", "Builtin:Interpreter", "[libnode")):
        return "interpreted"
    return frame.split(" ")[0].split(":")[-1]


@pytest.mark.parametrize("flags", [
    "--perf-basic-prof",
    "--perf-prof",
    "--perf-prof --perf-prof-unwinding-info",
    "--perf-basic-prof --no-opt --always-sparkplug",
    "--perf-basic-prof --no-opt --no-sparkplug --interpreted-frames-native-stack",
])
def test_node(sonde, flags):
    sonde.source("hot_call.js")
    done = sonde.record("sh", "-c", 'echo $$; exec "$@"', "sh", require("node"),
                        "--no-turbo-inlining", *flags.split(), "hot_call.js")
    Path(f"/tmp/perf-{done.stdout.strip()}.map").unlink(missing_ok=True)
    assert_true_callers(sonde.stacks(done.profile), javascript_name)
    assert sonde.report()["quality"]["complete_stacks"] > 0.9
    assert not re.search(r"hottest function is (?!JS:)", sonde.run("summary").stdout)
    if flags.startswith("--perf-prof"):
        lines = {row["line"] for row in sonde.report("--by", "line")["rows"]
                 if javascript_name(row["name"]) == "tiny" and row["self_samples"]}
        body = line_of("hot_call.js", "LINE OF TINY")
        assert body in lines and lines <= {None, body - 1, body}


def java_name(frame):
    return "interpreted" if frame == "Interpreter" else frame.split("(")[0].split(".")[-1]


@pytest.mark.parametrize("frame_pointer", ["+", "-"])
def test_java(sonde, frame_pointer):
    sonde.source("HotCall.java")
    sonde.command(require("javac"), "HotCall.java")
    done = sonde.record("sh", "-c", 'echo $$; exec "$@"', "sh", require("java"), "-XX:-Inline",
                        f"-XX:{frame_pointer}PreserveFramePointer", "-XX:-UsePerfData",
                        "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "HotCall")
    Path(f"/tmp/perf-{done.stdout.split()[0]}.map").unlink()
    assert_true_callers(sonde.stacks(done.profile), java_name)


def test_a_java_loop_that_is_compiled_as_it_runs_has_its_callers(sonde):
    sonde.source("LoopInMain.java")
    sonde.command(require("javac"), "LoopInMain.java")
    stacks = sonde.stacks(sonde.record(require("java"), "-XX:-UsePerfData", "-Xbatch",
                                       "-XX:+UseSerialGC", "LoopInMain").profile)
    generated = stacks.where(lambda stack: stack[-1].startswith("[jit+"))
    assert generated.share("JavaMain") > 0.6


def test_symbolize_reads_julias_dump(sonde):
    dump = sonde.dir / "julia.dump"
    dump.write_bytes(public_data("ddprof/jit-simple-julia.dump").read_bytes())
    answer = json.loads(
        sonde.run("symbolize", "--map", dump, "--format", "json", "0x7bea23b00390").stdout)
    assert answer["provider"] == "jitdump" and answer["frames"][0]["function"] == "julia_b_11"


def test_dump_without_a_whole_record_is_refused_by_name(sonde):
    dump = sonde.dir / "partial.dump"
    dump.write_bytes(public_data("ddprof/jit-julia-partial.dump").read_bytes())
    assert "partial.dump" in sonde.run("symbolize", "--map", dump, "0x1000", status=1).stderr
