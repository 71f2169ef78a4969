"""Comparisons: what they find, and how seldom they cry wolf."""

import json
import math
import random

import pytest
from pytest import approx

from synthetic import Frame, Synthetic

# A hot function and a long tail, as real programs have.
PROGRAM = {"hot": 5000, **{f"f{i}": 3000 / i for i in range(1, 120)}}


def write(sonde, name, counts, **keywords):
    profile = Synthetic(timeline=False)
    for stack, count in counts.items():
        if count:
            profile.add(stack if isinstance(stack, tuple) else f"main;{stack}", count, **keywords)
    return profile.write(sonde.dir / name).name


def poisson(chance, mean):
    if mean > 100:
        return max(round(chance.gauss(mean, math.sqrt(mean))), 0)
    count, left = 0, mean - chance.expovariate(1)
    while left > 0:
        count, left = count + 1, left - chance.expovariate(1)
    return count


def trial(sonde, chance, runs, growth=1.0, machine_noise=0.0):
    """The rows that are flagged when runs of PROGRAM are sampled at random."""
    sides = [], []
    for side, factor in enumerate([1, growth]):
        for run in range(runs):
            speed = chance.gauss(1, machine_noise)
            sides[side].append(write(sonde, f"{side}-{run}.sonde", {
                name: poisson(chance, mean * speed * (factor if name == "hot" else 1))
                for name, mean in PROGRAM.items()}))
    return {row["name"] for row in diff(sonde, *sides[0], "--vs", *sides[1])["rows"]
            if row["significant"]}


def diff(sonde, *arguments):
    return json.loads(sonde.run("diff", "--format", "json", *arguments).stdout)


@pytest.mark.parametrize("runs, machine_noise", [(1, 0), (1, 0.04), (3, 0.05)])
def test_runs_of_one_program_flag_nothing_in_95_of_100_trials(sonde, runs, machine_noise):
    chance = random.Random(1)
    assert sum(not trial(sonde, chance, runs, 1, machine_noise) for _ in range(100)) >= 95


@pytest.mark.parametrize("runs", [1, 3])
def test_a_tenth_more_in_5000_samples_is_found(sonde, runs):
    chance = random.Random(2)
    assert sum("hot" in trial(sonde, chance, runs, 1.1) for _ in range(40)) >= 34


def test_a_machine_whose_speed_varies_does_not_hide_that_change(sonde):
    chance = random.Random(3)
    assert sum("hot" in trial(sonde, chance, 3, 1.1, 0.05) for _ in range(40)) >= 30


def test_a_gain_in_one_function_is_no_loss_in_the_others(sonde):
    chance = random.Random(4)
    assert sum(trial(sonde, chance, 3, 0.5, 0.05) == {"hot"} for _ in range(40)) >= 35


def test_a_program_that_is_much_slower_all_over_is_no_drift(sonde):
    rows = diff(sonde, write(sonde, "a", {"x": 2000, "y": 2000}),
                write(sonde, "b", {"x": 2500, "y": 2500}))["rows"]
    assert {row["name"] for row in rows if row["significant"]} == {"x", "y"}


def test_rows_give_time_and_share_with_their_intervals(sonde):
    result = diff(sonde, write(sonde, "a", {"solve": 1000, "steady": 1000, "gone": 100}),
                  write(sonde, "b", {"solve": 1300, "steady": 1000, "new": 200}))
    assert (result["schema"], result["unit"]) == (1, "seconds")
    assert [(row["name"], row["before"], row["after"], row["significant"])
            for row in result["rows"]] == [
        ("solve", 1, 1.3, True), ("new", 0, 0.2, True), ("gone", 0.1, 0, True),
        ("main", 0, 0, False), ("steady", 1, 1, False)]
    solve = result["rows"][0]
    assert 0.05 < solve["low"] < 0.3 < solve["high"] < 0.45
    assert (solve["before_share"], solve["after_share"]) == approx((1000 / 2100, 1300 / 2500))
    assert solve["share_low"] < solve["after_share"] - solve["before_share"] < solve["share_high"]


def test_scatter_between_runs_widens_the_interval(sonde):
    def solve(before, after):
        names = [write(sonde, f"p{i}", {"solve": n}) for i, n in enumerate(before + after)]
        return diff(sonde, *names[:3], "--vs", *names[3:])["rows"][0]
    assert solve([5000] * 3, [5600] * 3)["significant"]
    scattered = solve([4000, 5000, 6000], [4600, 5600, 6600])
    assert (scattered["before"], scattered["after"], scattered["significant"]) == (5, 5.6, False)


def test_lines_meet_across_builds_in_which_they_have_moved(sonde):
    def build(name, declared, counts):
        return write(sonde, name, {
            (Frame("solve", declared + offset, module=name, declared=declared),): count
            for offset, count in enumerate(counts)})
    paths = build("a", 10, [500, 900]), build("b", 30, [500, 300])
    rows = diff(sonde, "--by", "line", *paths)["rows"]
    assert [(row["line"], row["before"], row["after"]) for row in rows] == [
        (31, 0.9, 0.3), (30, 0.5, 0.5)]


def test_totals_are_compared_on_request(sonde):
    paths = write(sonde, "a", {"solve": 1000}), write(sonde, "b", {"solve": 2000})
    rows = diff(sonde, "--total", *paths)["rows"]
    assert {row["name"] for row in rows if row["significant"]} == {"main", "solve"}


@pytest.mark.parametrize("after, percent, status", [
    (1300, 10, 3), (1300, 40, 0), (700, 0, 0), (1020, 0, 0)])
def test_only_a_significant_regression_above_the_limit_exits_3(sonde, after, percent, status):
    done = sonde.run("diff", "--fail-above", percent, write(sonde, "a", {"solve": 1000, "b": 9000}),
                     write(sonde, "b", {"solve": after, "b": 9000}), status=status)
    assert ("regression: solve grew by 30.0%" in done.stderr) == bool(status)
    assert "solve" in done.stdout


def test_runs_that_cannot_be_compared_are_refused(sonde):
    timed, empty = write(sonde, "timed", {"solve": 10}), write(sonde, "empty", {})
    counted = write(sonde, "counted", {"solve": 10}, event="cycles")
    assert "counted measured cycles" in sonde.run("diff", timed, counted, status=1).stderr
    assert "empty has no samples" in sonde.run("diff", timed, empty, status=1).stderr
    assert "'solve'" in sonde.run("diff", "--focus", "slove", timed, timed, status=1).stderr
    for arguments in [timed], [timed] * 3, ["--vs", timed, timed], [timed, "--vs"]:
        sonde.run("diff", *arguments, status=2)


@pytest.mark.parametrize("keywords, flaw", [
    ({}, None), ({"signal": 2}, None), ({"signal": 11}, "killed by signal 11"),
    ({"finished": False}, "unfinished")])
def test_a_run_that_ended_early_does_not_pass_for_a_faster_one(sonde, keywords, flaw):
    before = write(sonde, "before.sonde", {"work": 1000})
    after = Synthetic(**keywords).add("main;work", 400).write(sonde.dir / "after.sonde")
    flaws = [run["flaws"] for run in diff(sonde, before, after)["runs"]]
    assert flaws[0] is None and (flaw in flaws[1] if flaw else flaws[1] is None)
    done = sonde.run("diff", "--fail-above", "5", before, after, status=1 if flaw else 0)
    assert ("cannot judge" in done.stderr) == ("NOT A WHOLE RUN" in done.stdout) == bool(flaw)


@pytest.mark.parametrize("event, status", [("page-faults", 1), ("cpu-clock", 0)])
def test_lost_samples_spoil_only_a_total_that_lacks_them(sonde, event, status):
    Synthetic(lost=100).add("main;fill", 900, event=event).write(sonde.dir / "a.sonde")
    sonde.run("diff", "--fail-above", "5", "a.sonde", "a.sonde", status=status)
