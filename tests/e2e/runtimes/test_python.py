"""Python's frames, with Debian's stripped interpreter. tests/interop has the other versions."""

import pytest

from harness import require
from pages import contents
from python_cases import PythonCases, always, build_library, record_case, stacks_of
from recording import reasons, record, running, tracing_samplers

PYTHON = "/usr/bin/python3"


class TestDebian(PythonCases):
    @pytest.fixture
    def python(self):
        return PYTHON


@tracing_samplers
def test_a_traced_thread_has_python_frames(sonde, sampler):
    sonde.source("runtimes/cases.py")
    record(sonde, sampler, PYTHON, "cases.py", "names")
    assert always(stacks_of(sonde), "spin", "names", "__init__", "測る", "spin")


def test_a_running_interpreter_has_python_frames(sonde):
    sonde.source("runtimes/cases.py")
    with running(sonde, PYTHON, "cases.py", "forever") as process:
        process.stdout.readline()
        sonde.run("record", "-o", "profile.sonde", "-p", process.pid, "--duration", "1.5")
    assert always(stacks_of(sonde), "spin", "<module>", "forever", "in_thread", "spin")


def test_ranks_share_their_python_functions(sonde):
    sonde.source("runtimes/cases.py")
    sonde.record(require("mpirun"), "--oversubscribe", "-n", "2", PYTHON, "cases.py", "generators")
    rows = [row for row in sonde.report()["rows"] if row["name"] == "Solver.step"]
    assert len(rows) == 1 and rows[0]["module"] == "cases.py"
    for rank in "0", "1":
        assert always(stacks_of(sonde, "--rank", rank), "spin", "produce", "step", "spin")


def test_time_in_the_kernel_stands_under_the_python_function(sonde):
    stacks = record_case(sonde, PYTHON, "reads")
    if "calls-unknown" not in reasons(sonde.report()):
        assert stacks.through("reads").through("[system: read]")
    assert not stacks.through("[system: read]").through("spin")


def test_python_frames_outlive_a_cut_in_native_code(sonde):
    build_library(sonde)
    stacks = record_case(sonde, PYTHON, "untabled")
    found = stacks.through("<module>", "untabled", "[caller unknown]", "lose_callers")
    assert found and all(stack[0].startswith("[cut:") for stack in found)
    assert "libnative.so" in {note["module"] for note in sonde.report()["quality"]["notes"]
                              if note["reason"] == "cut-stack"}


@pytest.mark.parametrize("linking", [
    ["-lpython3.11"], ["-no-pie", "-l:libpython3.11.a", "-lm", "-lz", "-lexpat"]])
def test_an_embedding_program_keeps_its_own_frames(sonde, linking):
    sonde.record(sonde.compile("runtimes/embedding.c", *linking))
    stacks = sonde.stacks().through("scripted").through("host_work")
    assert always(stacks, "host_work", "main", "host_runs")
    assert not stacks.through("_PyEval_EvalFrameDefault")


def test_an_unknown_version_has_native_frames_and_a_note(sonde):
    sonde.record(sonde.compile("runtimes/future_python.c"))
    assert sonde.stacks().through("main", "_PyEval_EvalFrameDefault")
    notes = {note["reason"]: note["text"] for note in sonde.report()["quality"]["notes"]}
    assert "Python 3.99" in notes["unknown-interpreter"] and "no-python-frames" not in notes


def test_the_copy_sampler_says_what_it_lacks(sonde):
    assert not record_case(sonde, PYTHON, "names", "--sampler", "copy").through("spin")
    assert "no-python-frames" in reasons(sonde.report())


def test_annotate_the_page_and_a_merger_show_python_source(sonde):
    record_case(sonde, PYTHON, "generators")
    sonde.run("merge", "-o", "merged.sonde", "profile.sonde")
    assert "# three quarters" in sonde.run("annotate", "Solver.step", "merged.sonde").stdout
    assert "--native" in sonde.run("annotate", "evaluate", "merged.sonde", status=1).stderr
    sonde.run("view", "-o", "page.html", "merged.sonde")
    assert "# three quarters" in str(contents(sonde.dir / "page.html"))
    assert sonde.stacks("merged.sonde") == sonde.stacks("profile.sonde")


def test_the_global_lock_is_named(sonde):
    record_case(sonde, PYTHON, "rivals", "--wall")
    assert "for Python's global lock" in sonde.run("summary", "--format", "json").stdout
