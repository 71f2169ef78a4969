"""What must hold for every version of Python. A subclass provides the fixture `python`."""

import json
import re

import pytest

from harness import PROGRAMS, Stacks

SOURCE = (PROGRAMS / "runtimes" / "cases.py").read_text().splitlines()


def line_with(text):
    return next(number for number, line in enumerate(SOURCE, 1) if text in line)


def record_case(sonde, python, mode, *options):
    sonde.source("runtimes/cases.py")
    sonde.record(python, "cases.py", mode, options=options)
    return stacks_of(sonde)


def stacks_of(sonde, *arguments):
    """Without the names of classes, which Python 3.10 does not keep."""
    stacks = Stacks()
    for stack, weight in sonde.stacks(*arguments).items():
        plain = tuple(name.rsplit(".", 1)[-1] for name in stack)
        stacks[plain] = stacks.get(plain, 0) + weight
    return stacks


def always(stacks, function, *path):
    """Whether the function has samples, and nearly all lie on that path."""
    return stacks.through(*path).total > 0.95 * stacks.through(function).total > 0


def is_oldest(sonde, python):
    return "3.10" in sonde.command(python, "-V").stdout


def build_library(sonde):
    sonde.compile("runtimes/native.c", "-shared", "-fPIC", output="libnative.so")


class PythonCases:
    def test_generators_have_their_callers_and_lines(self, sonde, python):
        stacks = record_case(sonde, python, "generators")
        assert always(stacks, "spin", "<module>", "generators", "delegate", "produce", "step",
                      "spin")
        lines = {row["line"]: row for row in sonde.report("--by", "line")["rows"]
                 if row["name"].endswith("step")}
        long, short = lines[line_with("three quarters")], lines[line_with("one quarter")]
        assert long["total"] / (long["total"] + short["total"]) == pytest.approx(0.75, abs=0.2)
        assert long["file"] == str(sonde.dir / "cases.py")
        assert long["name"] == ("step" if is_oldest(sonde, python) else "Solver.step")

    def test_coroutines_have_their_callers(self, sonde, python):
        stacks = record_case(sonde, python, "coroutines")
        assert always(stacks, "spin", "serve", "leaf", "spin")
        assert always(stacks, "spin", "coroutines", "run", "run" if "Runner" in str(
            sonde.stacks()) else "run_until_complete")

    def test_names_are_whole_and_no_shim_shows(self, sonde, python):
        stacks = record_case(sonde, python, "names")
        assert always(stacks, "spin", "names", "__init__", "測る", "spin")

    def test_native_frames_stand_between_python_frames(self, sonde, python):
        build_library(sonde)
        stacks = record_case(sonde, python, "callbacks")
        assert always(stacks, "native_work", "call_back", "native_work")
        for inner in "native_work", "called_back":
            ordered = stacks.through(inner).where(lambda stack, inner=inner: [
                name for name in stack if name in ("callbacks", "call_back", inner)
            ] == ["callbacks", "call_back", inner])
            assert ordered.total > 0.3 * stacks.through(inner).total > 0
        assert not stacks.through("spin").through("_PyEval_EvalFrameDefault")
        assert stacks_of(sonde, "--native").through("called_back").through(
            "_PyEval_EvalFrameDefault")

    def test_threads_blocked_threads_and_forked_children_have_their_own(self, sonde, python):
        record_case(sonde, python, "tasks", "--wall")
        stacks = stacks_of(sonde, "--state", "running,blocked")
        assert always(stacks, "in_child", "tasks", "in_child", "spin")
        assert always(stacks, "in_thread", "run", "in_thread", "spin")
        assert stacks.through("run", "asleep", "wait").through("[blocked: futex]")
        assert not stacks.through("in_thread").through("tasks")

    def test_a_wait_for_a_lock_is_found_and_a_wait_for_news_is_none(self, sonde, python):
        record_case(sonde, python, "locks", "--wall")
        findings = json.loads(sonde.run("summary", "--format", "json").stdout)["findings"]
        assert [each["line"] for each in findings if each["kind"] == "lock"][0] == line_with(
            "contended")
        sites = sonde.report("--state", "blocked", "--threshold", "0")["wait_sites"]
        long = [site for site in sites if site["syscall"] == "futex" and site["blocked"] > 0.2]
        assert {site["name"] for site in long if site["kind"] == "lock"} == {"take_turns"}
        assert any(site["name"] == "await_news" for site in long)

    def test_chains_that_alternate_are_not_mixed(self, sonde, python):
        stacks = record_case(sonde, python, "twins")
        true = stacks.through("left", "left_leaf").total + stacks.through(
            "right", "right_leaf").total
        assert true > 0.95 * (stacks.through("left_leaf").total
                              + stacks.through("right_leaf").total) > 0

    def test_a_function_made_at_an_old_address_has_its_own_name(self, sonde, python):
        calls = {found.groups() for stack in record_case(sonde, python, "reuse") if (
            found := re.search(r"by_(\d);outer_(\d+);inner_(\d+);spin", ";".join(stack)))}
        assert len(calls) > 5
        assert all(outer == inner and int(outer) % 2 == int(by) for by, outer, inner in calls)

    def test_deep_recursion_is_whole(self, sonde, python):
        stacks = record_case(sonde, python, "deep").through("spin")
        assert {stack.count("descend") for stack in stacks} == {
            201 if is_oldest(sonde, python) else 2001}
