"""Views of real recordings, where the compiler and the recorder have their say too."""

import random

import pytest
from pytest import approx

from synthetic import HEADER, SAMPLES, chunk_spans


@pytest.mark.parametrize("flags", ["-O0", "-O1 -fno-omit-frame-pointer", "-O3", "-O2 -flto"])
def test_an_arc_never_skips_a_caller(sonde, flags):
    sonde.record(sonde.compile("two_loops.c", *flags.split()), "0.15")
    rows = sonde.rows("--graph")
    assert [arc["name"] for arc in rows["work"]["callers"]] == ["outer"]
    assert [arc["name"] for arc in rows["outer"]["callers"]] == ["main"]
    assert [(arc["name"], arc["inlined"]) for arc in rows["helper"]["callers"]] == [("work", True)]


def test_a_real_change_is_found_across_builds(sonde):
    sonde.record(sonde.compile("two_loops.c", output="old"), "0.2", output="old.sonde")
    sonde.record(sonde.compile("two_loops.c", "-O1", output="new"), "0.4", output="new.sonde")
    done = sonde.run("diff", "--fail-above", "30", "old.sonde", "new.sonde", status=3)
    assert "regression: work grew" in done.stderr
    sonde.run("diff", "--fail-above", "30", "new.sonde", "old.sonde")


def test_a_recording_cut_anywhere_reports_all_its_whole_chunks(sonde):
    program = sonde.compile("two_loops.c")
    data = sonde.record(program, options=["--flush", "0.05"]).profile.read_bytes()
    whole = sonde.report()
    assert whole["quality"]["finished"] and whole["rows"][0]["self_share"] == approx(0.75, abs=0.1)
    ends = [end for kind, _, end in chunk_spans(data) if kind == SAMPLES]
    counts = {}
    for size in sorted([*ends, *random.Random(3).sample(range(len(HEADER), len(data)), 30)]):
        (sonde.dir / "cut.sonde").write_bytes(data[:size])
        quality = sonde.report("cut.sonde")["quality"]
        chunks = sum(end <= size for end in ends)
        assert counts.setdefault(chunks, quality["samples"]) == quality["samples"]
        assert not quality["finished"]
    assert list(counts.values()) == sorted(set(counts.values()))
    assert counts[len(ends)] == whole["quality"]["samples"]
    assert sonde.stacks("profile.sonde") == sonde.stacks("--time", "0-", "profile.sonde")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_two_lambdas_of_one_function_are_two_rows(sonde, compiler, level):
    sonde.record(sonde.compile("two_lambdas.cc", level, compiler=compiler))
    rows = [row for row in sonde.report()["rows"] if "operator()" in row["name"]]
    assert [row["line"] for row in rows] == [7, 11]
