"""Call graphs, call trees and the filters."""

import random
import re
from collections import Counter

import pytest
from pytest import approx

from synthetic import BLOCKED, BY_FRAME_POINTER, CUT_COPY_ENDED, MS, Frame, Synthetic


def arcs(row, side, key="total_samples"):
    return {arc["name"]: arc[key] for arc in row[side]}


def counts(sonde, *arguments):
    return {";".join(stack): weight // MS for stack, weight in sonde.stacks(*arguments).items()}


def test_arcs_come_from_real_stacks(sonde):
    profile = Synthetic().add("main;wrapper;dear;shared", 90).add("main;wrapper;cheap;shared", 10)
    path = profile.write(sonde.dir / "p.sonde")
    rows = sonde.rows("--graph", path)
    assert arcs(rows["shared"], "callers") == {"dear": 90, "cheap": 10}
    assert arcs(rows["main"], "callees") == {"wrapper": 100}
    text = sonde.run("report", "--graph", path).stdout
    assert len(re.findall(r"- +wrapper ", text)) == 1
    assert re.search(r"90\.0% +90 ms +called by dear", text)


def test_recursion_counts_once_a_sample(sonde):
    path = Synthetic().add(["main", *["even", "odd"] * 50, "spin"], 10).write(sonde.dir / "p.sonde")
    rows = sonde.rows("--graph", path)
    assert {row["total_share"] for row in rows.values()} == {1}
    assert arcs(rows["even"], "callers", "total") == {"main": 0.01, "odd": 0}
    assert arcs(rows["even"], "callers", "with_recursion") == {"main": 0.01, "odd": 0.01}
    assert counts(sonde, "--fold-recursion", path) == {"main;even;odd;spin": 10}


def test_inlined_inferred_and_cut_calls_are_marked(sonde):
    profile = Synthetic().add("main;outer;inner*", 5).add("deep;leaf", 3, end=CUT_COPY_ENDED)
    profile.add([Frame("main", origin=BY_FRAME_POINTER), "jitted"], 2)
    path = profile.write(sonde.dir / "p.sonde")
    rows = sonde.rows("--graph", path)
    assert arcs(rows["outer"], "callees", "inlined") == {"inner": True}
    assert arcs(rows["main"], "callees", "inferred") == {"outer": False, "jitted": True}
    assert list(arcs(rows["deep"], "callers")) == ["[cut: stack deeper than the copy]"]
    for shape in "--graph", "--tree":
        text = sonde.run("report", shape, path).stdout
        assert "inner [inlined]" in text and "jitted [inferred]" in text
        assert "outer [" not in text.replace("called by outer [", "")


@pytest.fixture
def tangle(sonde):
    """Random stacks, full of recursion and inlining, and their counts by names."""
    chance, profile, truth = random.Random(1), Synthetic(), Counter()
    for _ in range(300):
        names = ("main", *chance.choices("abcde", k=chance.randrange(12)))
        count = chance.randrange(1, 5)
        profile.add([Frame(name, chance.randrange(1, 4), i > 0 and chance.random() < 0.3)
                     for i, name in enumerate(names)], count)
        truth[names] += count
    return profile.write(sonde.dir / "tangle.sonde"), truth


def test_the_graph_equals_a_count_of_the_stacks(sonde, tangle):
    path, truth = tangle
    for name, row in sonde.rows("--graph", path).items():
        assert row["self_samples"] == sum(n for stack, n in truth.items() if stack[-1] == name)
        assert row["total_samples"] == sum(n for stack, n in truth.items() if name in stack)
        assert sum(arcs(row, "callers").values()) == row["total_samples"]
        for callee, seconds in arcs(row, "callees", "with_recursion").items():
            assert seconds * 1000 == approx(sum(
                n for stack, n in truth.items() if (name, callee) in zip(stack, stack[1:])))


@pytest.mark.parametrize("option, step", [("--tree", 1), ("--bottom-up", -1)])
def test_trees_equal_a_count_of_the_stacks(sonde, tangle, option, step):
    assert_tree_is_true(sonde, *tangle, option, step)


def test_bottom_up_keeps_apart_recursions_that_go_far_together(sonde):
    truth, profile = Counter(), Synthetic()
    for depth in range(1, 150):
        for start in ("main",), ("main", "other"), ("main", "a", "b", "a", "a", "b"):
            truth[(*start, *("a", "b") * depth)] += 1 + depth % 3
        truth[("main", *("a", "b") * (depth // 3), "turn", *("a", "b") * (200 - depth))] += 1
    for stack, count in truth.items():
        profile.add(stack, count)
    assert_tree_is_true(sonde, profile.write(sonde.dir / "p.sonde"), truth, "--bottom-up", -1)


def assert_tree_is_true(sonde, path, truth, option, step):
    expected, found, trail = Counter(), {}, ()
    for stack, count in truth.items():
        for depth in range(len(stack)):
            expected[stack[::step][:depth + 1]] += count
    for row in sonde.report(option, path)["rows"]:
        trail = (*trail[:row["depth"]], row["name"])
        assert trail not in found
        found[trail] = row["total_samples"]
    assert found == expected


def test_folding_recursion_changes_no_functions_time(sonde, tangle):
    def times(*arguments):
        return {name: (row["self"], row["total"]) for name, row in sonde.rows(*arguments).items()}
    assert times("--fold-recursion", tangle[0]) == times(tangle[0])
    for stack in counts(sonde, "--fold-recursion", tangle[0]):
        assert not re.search(r"((;\w)+)\1", stack)


def test_stacks_of_any_depth_are_reported(sonde):
    path = Synthetic().add(["main", *["down"] * 20000, "spin"]).write(sonde.dir / "p.sonde")
    assert len(sonde.report("--bottom-up", path)["rows"]) == 20002
    text = sonde.run("report", "--tree", path).stdout
    assert "spin" in text and len(text.splitlines()) < 30
    assert counts(sonde, "--fold-recursion", path) == {"main;down;spin": 1}


@pytest.fixture
def mixed(sonde):
    profile = Synthetic(rank=2).add("main;load", 9)
    profile.mark("phase", begin=True)
    profile.add("main;solve;dot*", 20)
    profile.mark("phase", begin=False)
    profile.add("main;solve;exp@libm.so", 30).add("start;work", 40, tid=101, name="worker 1")
    profile.add("main;child", 5, tid=200, pid=200).add("main;faults", 2, event="page-faults")
    return profile.write(sonde.dir / "p.sonde")


@pytest.mark.parametrize("arguments, expected", [
    ("--focus solve", {"main;solve;dot": 20, "main;solve;exp": 30}),
    ("--focus ^(dot|load)$", {"main;solve;dot": 20, "main;load": 9}),
    ("--focus dot --focus child", {"main;solve;dot": 20, "main;child": 5}),
    ("--focus solve --hide solve", {"main;dot": 20, "main;exp": 30}),
    ("--focus solve --hide dot|exp", {"main;solve": 50}),
    ("--focus child --hide .", {"[no frames]": 5}),
    ("--focus solve --no-inlines", {"main;solve": 20, "main;solve;exp": 30}),
    ("--thread worker", {"start;work": 40}),
    ("--thread 101,200", {"start;work": 40, "main;child": 5}),
    ("--pid 200 --rank 0-3", {"main;child": 5}),
    ("--module libm", {"main;solve;exp": 30}),
    ("--region phase", {"main;solve;dot": 20}),
    ("--time 0.0255-35.5ms", {"main;solve;dot": 4, "main;solve;exp": 6, "start;work": 10}),
    ("--time 0.0505-", {"main;solve;exp": 9}),
    ("--event page-faults", {"main;faults": 2}),
])
def test_filters_work_alike_in_exports_and_reports(sonde, mixed, arguments, expected):
    assert counts(sonde, *arguments.split(), mixed) == expected
    report = sonde.report(*arguments.split(), mixed)
    assert sum(row["self_samples"] for row in report["rows"]) == sum(expected.values())
    if "--event" not in arguments:
        assert report["quality"]["kept_by_filters"] == approx(sum(expected.values()) / 104)


@pytest.mark.parametrize("arguments, hint", [
    ("--focus slove", "'solve'"), ("--module libn.so", "'libm.so'"), ("--region fase", "'phase'"),
    ("--event page-fault", "'page-faults'"), ("--thread wroker", "'worker 1'"), ("--pid 7", "'7'")])
def test_a_filter_that_matches_nothing_suggests_what_would(sonde, mixed, arguments, hint):
    assert hint in sonde.run("report", *arguments.split(), mixed, status=1).stderr


def test_a_name_needs_no_escaping_to_be_a_pattern(sonde):
    names = ["vec<int>::operator[](long)", "f(char*) const", "[lib.so+0x40]"]
    profile = Synthetic()
    for name in names:
        profile.add(["main", Frame(name)])
    path = profile.write(sonde.dir / "p.sonde")
    for name in names:
        assert counts(sonde, "--focus", name, path) == {f"main;{name}": 1}


def test_a_time_range_takes_its_part_of_a_long_wait(sonde):
    profile = Synthetic().add("main;nap", 1, 1000 * MS, state=BLOCKED, syscall="poll")
    path = profile.write(sonde.dir / "p.sonde")
    assert counts(sonde, "--time", "0.25-0.5", path) == {"main;nap;[blocked: poll]": 250}
