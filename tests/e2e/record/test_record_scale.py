"""Many threads, many paths, and programs that are bound to some CPUs."""

import os
import shutil
from pathlib import Path

import pytest

from harness import SANITIZED, require
from perf_tool import perf_record
from recording import about, build, recorder, running


def test_a_crowd_of_busy_threads_does_not_starve_the_reader(sonde):
    groups = Path("/proc/sys/kernel/sched_autogroup_enabled")
    if not groups.exists() or groups.read_text() != "1\n":
        pytest.skip("the scheduler has no groups by session, so a crowd can starve any reader")
    if SANITIZED:
        pytest.skip("the sanitizers make a reader outlast its time slice")
    sonde.record(build(sonde, "lives.c"), "crowd", "500", "0.01")
    quality = sonde.report()["quality"]
    # A starved reader loses a third or more. Other programs can cost this one a tenth.
    assert quality["lost_samples"] < 0.25 * quality["samples"]


@pytest.mark.parametrize("tool", ["sonde", "perf"])
def test_one_file_under_many_paths_takes_the_memory_of_one(sonde, tool):
    if SANITIZED:
        pytest.skip("the sanitizer holds on to freed memory")
    shutil.copy("/usr/bin/python3", sonde.dir / "python")
    for number in range(30):
        os.link(sonde.dir / "python", sonde.dir / f"python{number}")

    def peak_kb(paths):
        script = ["sh", "-c", f"for path in {paths}; do ./$path -c 'sum(range(500000))'; done"]
        words = ["record", "-o", "p", "--", *script]
        if tool == "perf":
            perf_record(sonde, "-N", "--call-graph", "dwarf,1024", "--", *script, output="p")
            words = ["report", "p"]
        done = sonde.command(require("time"), "-f", "%M", "sonde", *words,
                             env={"PYTHONHOME": "/usr"})
        return int(done.stderr.split()[-1])

    assert peak_kb("python[0-9]*") < 1.5 * peak_kb("python " * 30)


@pytest.fixture
def two_cpus():
    cpus = sorted(os.sched_getaffinity(0))
    return [str(cpu) for cpu in cpus[:2]] if len(cpus) > 1 else pytest.skip("needs two CPUs")


def test_a_bound_program_pins_rings_for_its_own_cpu_only(sonde, two_cpus):
    lives = build(sonde, "lives.c")

    def rings(cpus):
        with running(sonde, "taskset", "-c", cpus, *recorder(sonde, "auto"),
                     lives, "forever") as process:
            process.stdout.readline()
            lines = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
        return sum("perf_event" in line for line in lines)

    assert 0 < 2 * rings(two_cpus[0]) == rings(",".join(two_cpus))


def test_a_program_that_leaves_the_cpus_it_was_bound_to_is_followed(sonde, two_cpus):
    sonde.command("taskset", "-c", two_cpus[0], *recorder(sonde, "auto"),
                  "taskset", "-c", two_cpus[1], build(sonde, "lives.c"), "shares", "1")
    assert sonde.rows()["heavy"]["self"] == about(0.75)
    assert sonde.stacks().through("heavy").complete_share() > 0.9
