"""Many threads, many paths, and programs that are bound to some CPUs."""

import os
import re
from pathlib import Path

import pytest

from harness import require
from recording import NO_LEAK_CHECK, about, build, recorder, running


def test_a_crowd_of_busy_threads_loses_next_to_no_samples(sonde):
    groups = Path("/proc/sys/kernel/sched_autogroup_enabled")
    if not groups.exists() or groups.read_text() != "1\n":
        pytest.skip("the scheduler has no groups by session, so a crowd can starve any reader")
    sonde.record(build(sonde, "lives.c"), "crowd", "500", "0.01")
    quality = sonde.report()["quality"]
    assert quality["lost_samples"] < 0.05 * quality["samples"]


@pytest.mark.parametrize("tool", ["sonde", "perf"])
def test_one_file_under_many_paths_is_read_once(sonde, tool):
    program = build(sonde, "lives.c")
    for number in range(10):
        (sonde.dir / f"v{number}").mkdir()
        os.link(program, sonde.dir / f"v{number}/lives")
    script = ["sh", "-c", "for path in v*/lives; do $path shares 0.03; done"]
    words = ["sonde", "record", "-o", "p", "--", *script]
    if tool == "perf":
        sonde.command(require("perf"), "record", "-N", "-e", "cpu-clock:u", "--call-graph", "dwarf",
                      "-F", "500", "-o", "p", "--", *script)
        words = ["sonde", "report", "p"]
    sonde.command(require("strace"), "-y", "-e", "trace=mmap", "-o", "calls", *words,
                  env=NO_LEAK_CHECK)
    assert len(set(re.findall(r"v\d+/lives", (sonde.dir / "calls").read_text()))) == 1
    assert sonde.report("p")["rows"][0]["name"] == "heavy"


@pytest.fixture
def two_cpus():
    cpus = sorted(os.sched_getaffinity(0))
    return [str(cpu) for cpu in cpus[:2]] if len(cpus) > 1 else pytest.skip("needs two CPUs")


def test_a_bound_program_pins_rings_for_its_own_cpu_only(sonde, two_cpus):
    def rings(cpus):
        with running(sonde, "taskset", "-c", cpus, *recorder(sonde, "auto"),
                     build(sonde, "lives.c"), "forever") as process:
            process.stdout.readline()
            lines = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
        spans = (line.split()[0].split("-") for line in lines if "perf_event" in line)
        return sum(int(end, 16) - int(start, 16) > 65536 for start, end in spans)

    assert (rings(two_cpus[0]), rings(",".join(two_cpus))) == (1, 2)


def test_a_program_that_leaves_the_cpus_it_was_bound_to_is_followed(sonde, two_cpus):
    sonde.command("taskset", "-c", two_cpus[0], *recorder(sonde, "auto"),
                  "taskset", "-c", two_cpus[1], build(sonde, "lives.c"), "shares", "1")
    assert sonde.rows()["heavy"]["self"] == about(0.75)
    assert sonde.stacks().through("heavy").complete_share() > 0.9
