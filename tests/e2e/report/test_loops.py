"""`report --by loop`, and the marks of loops in `annotate`."""

import csv
import re

import pytest

from harness import PROGRAMS
from loop_profiles import Placed, every_instruction, instructions
from perf_tool import perf_record
from synthetic import FRAMES, LOCATIONS, Synthetic

LINES = {found[1]: number
         for number, line in enumerate((PROGRAMS / "loops.c").read_text().splitlines(), 1)
         if (found := re.search(r"// (\w+)$", line))}
KERNELS = "scale", "recur", "mix_twice", "interpret", "detour"


def loops(sonde, profile, *options):
    if isinstance(profile, Synthetic):
        profile = profile.write(sonde.dir / "p.sonde")
    return sonde.report("--by", "loop", *options, profile)["rows"]


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "gcc -O3 -mavx2", "clang -O0", "clang -O2",
                                   "gcc -O3 -funroll-loops -fno-pic -no-pie"])
def test_each_loop_of_the_source_is_one_row(sonde, build):
    compiler, *flags = build.split()
    program = sonde.compile("loops.c", *flags, compiler=compiler)
    rows = loops(sonde, every_instruction(sonde, program, *KERNELS))
    assert sorted((row["line"], row["name"], row["depth"], row["innermost"]) for row in rows) == [
        (LINES["rounds"], "scale", 1, False), (LINES["vector"], "scale", 2, True),
        (LINES["scalar"], "recur", 1, True), (LINES["inlined"], "mix", 1, True),
        (LINES["dispatch"], "interpret", 1, True), (LINES["detour"], "detour", 1, True)]
    by_line = {row["line"]: row for row in rows}
    assert by_line[LINES["scalar"]]["end_line"] == LINES["scalar"] + 1
    assert by_line[LINES["scalar"]]["vector_share"] == 0 < by_line[LINES["scalar"]]["scalar_share"]
    assert by_line[LINES["vector"]]["vector_bits"] == (
        256 if "avx2" in build else 128 if "-O3" in build or build == "clang -O2" else 0)
    assert {row["unoptimised"] for row in rows} == {"-O0" in build}


@pytest.mark.parametrize("flags", [[], ["-fopenmp"]])
def test_fortran_has_one_scalar_and_one_vectorised_nest(sonde, flags):
    program = sonde.compile("nests.f90", "-O3", *flags)
    rows = loops(sonde, every_instruction(sonde, program, "smooth_", matching="mul[ps]d"))
    assert sorted((row["end_line"], row["name"], row["depth"], row["vector_bits"])
                  for row in rows) == [(8, "smooth", 1, 0), (8, "smooth", 2, 128),
                                       (14, "smooth", 1, 0), (14, "smooth", 2, 0)]


@pytest.mark.parametrize("stripped", [False, True])
def test_cold_parts_tables_and_calls_that_do_not_return(sonde, stripped):
    program = sonde.compile("loop_shapes.S", "-g0")
    profiles = {name: every_instruction(sonde, program, name, matching="imul") for name in
                ("with_cold_part", "with_abort", "with_tables", "with_computed_goto",
                 "without_loop")}
    if stripped:
        sonde.command("strip", program)
    for name, profile in profiles.items():
        found = [(row["self_share"], row["depth"], row["line"]) for row in loops(sonde, profile)]
        assert found == ([] if name == "without_loop" else [(1, 1, None)]), name


def test_kinds_and_widths_of_work(sonde):
    expected = {"sse_scalar": 0, "avx_scalar": 0, "sse_copy": 128, "avx_integers": 256,
                "avx512": 512}
    rows = loops(sonde, every_instruction(sonde, sonde.compile("loop_shapes.S", "-g0"), *expected))
    assert {row["name"]: (row["scalar_share"], row["vector_share"], row["vector_bits"])
            for row in rows} == {name: (not bits, bool(bits), bits)
                                 for name, bits in expected.items()}


def call_in(sonde, program, caller, callee):
    return next(address for address, text in instructions(sonde, program, caller)
                if "call" in text and f"<{callee}>" in text)


def test_a_total_has_the_callees_and_counts_recursion_once(sonde):
    program = sonde.compile("loops.c")
    call = call_in(sonde, program, "main", "recur")
    work = next(at for at, text in instructions(sonde, program, "recur") if "addsd" in text)
    profile = Placed(sonde, program).sample(call, work).sample(call, call, work).sample(work)
    assert [(row["line"], row["self_samples"], row["total_samples"])
            for row in loops(sonde, profile)] == [(LINES["scalar"], 3, 3), (LINES["main"], 0, 2)]
    assert [row["name"] for row in loops(sonde, profile, "--focus", "main", "--sort", "total",
                                         "-n", "1")] == ["main"]


@pytest.mark.parametrize("build, expected", [
    ("gcc -O0 -g0", True), ("clang -O0 -g0", True), ("gcc -O0 -gsplit-dwarf", True),
    ("gcc -Og -g0 -fno-omit-frame-pointer", False), ("gcc -Os -g0 -fno-omit-frame-pointer", False),
    ("clang -O1 -fno-omit-frame-pointer", False), ("gcc -O0 -O1", False)])
def test_only_unoptimised_code_is_called_so(sonde, build, expected):
    compiler, *flags = build.split()
    program = sonde.compile("loops.c", *flags, compiler=compiler)
    rows = loops(sonde, every_instruction(sonde, program, *KERNELS))
    assert {row["unoptimised"] for row in rows} == {expected}


def test_a_recording_keeps_its_loops_without_the_program_and_through_a_merge(sonde):
    program = sonde.compile("loops.c")
    first = sonde.record(program, "30000").profile
    program.unlink()
    rows = loops(sonde, first)
    assert LINES["main"] in {row["line"] for row in rows if row["name"] == "main"}
    sonde.record("true", output="other.sonde")
    sonde.run("merge", "-o", "both.sonde", "other.sonde", first)

    def own(found):
        return {(row["name"], row["line"], row["total"], row["scalar_share"])
                for row in found if row["module"] == "loops"}

    assert own(rows) == own(loops(sonde, "both.sonde"))


def test_perf_data_has_loops_and_keeps_them_when_converted(sonde):
    program = sonde.compile("loops.c")
    data = perf_record(sonde, "--", program, "30000")
    rows = loops(sonde, data)
    assert {row["line"] for row in rows} & set(LINES.values())
    sonde.run("merge", "-o", "kept.sonde", data)
    program.unlink()
    assert loops(sonde, "kept.sonde") == rows


def test_an_old_profile_gets_loops_while_its_files_are_there(sonde):
    program = sonde.compile("loops.c")
    profile = every_instruction(sonde, program, "recur", name="as_stored")
    assert [(row["name"], row["line"]) for row in loops(sonde, profile)] == [
        ("as_stored", LINES["scalar"])]
    program.unlink()
    assert sonde.report("--by", "loop", "p.sonde")["unread_share"] == 1
    assert "100.0% is in code whose loops are unknown" in sonde.run("report", "--by", "loop").stdout


def test_text_nests_and_csv_has_the_keys(sonde):
    every_instruction(sonde, sonde.compile("loops.c", "-O3"), "scale").write(sonde.dir / "p.sonde")
    text = sonde.run("report", "--by", "loop").stdout
    assert re.search(r" 1  loops.c:12-14 +scale.*\n.* 128 +2    loops.c:13-14 +scale", text)
    rows = csv.DictReader(sonde.run("report", "--by", "loop", "-f", "csv").stdout.splitlines())
    assert {(row["line"], row["end_line"], row["depth"]) for row in rows} == {("12", "14", "1"),
                                                                              ("13", "14", "2")}
    assert "--by loop takes none" in sonde.run("report", "--by", "loop", "--tree", status=2).stderr


def test_annotate_marks_loops_by_line_and_by_address(sonde):
    every_instruction(sonde, sonde.compile("loops.c"), "recur").write(sonde.dir / "p.sonde")
    listing = sonde.run("annotate", "recur").stdout
    assert re.search(r"\[loop 22-23: .*scalar\]\n.*// scalar", listing)
    every_instruction(sonde, sonde.compile("loops.c", "-g0"), "recur").write(sonde.dir / "p.sonde")
    assert re.search(r"\[loop 0x(\w+)-.*\]\n.* \1 ", sonde.run("annotate", "recur").stdout)


def test_nonsense_in_the_columns_of_loops_does_no_harm(sonde):
    profile = Synthetic().add("main:3;solve:5").add("main:3;solve:7").add("main:4")
    profile.tables[LOCATIONS] = {(*row[:3], number, 7 * number, 2**32 - 1, 2**64 - 1): number
                                 for row, number in profile.tables[LOCATIONS].items()}
    profile.tables[FRAMES] = {(*row, 2 + 9 * (number % 2), number, 65535): number
                              for row, number in profile.tables[FRAMES].items()}
    assert all(row["total_share"] <= 1 for row in loops(sonde, profile))
    for command in ["report", "--by", "loop"], ["annotate", "solve"], ["view", "-o", "p.html"]:
        sonde.run(*command)
