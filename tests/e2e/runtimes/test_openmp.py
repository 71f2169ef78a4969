"""OpenMP's workers stand under the callers of their regions, in GCC's runtime and in LLVM's."""

import pytest

from harness import PROGRAMS
from recording import record

SOURCE = (PROGRAMS / "runtimes" / "regions.c").read_text().splitlines()
# A thread that spins beside other programs can wait a whole time slice for each region.
ASLEEP = {"OMP_WAIT_POLICY": "passive"}


@pytest.fixture(scope="module", params=["gcc", "clang"])
def regions(request, module_sonde):
    return module_sonde.compile("runtimes/regions.c", "-fopenmp", compiler=request.param,
                                output=f"regions-{request.param}")


def of_workers(sonde, *arguments):
    threads = sonde.report("--by", "thread", "--state", "running")["rows"]
    workers = ",".join(str(row["tid"]) for row in threads if row["tid"] != row["pid"])
    return sonde.stacks("--thread", workers, *arguments)


@pytest.mark.parametrize("sampler", ["auto", "denied"])
def test_a_workers_time_goes_to_the_caller_even_if_its_leader_sleeps(sonde, regions, sampler):
    record(sonde, sampler, regions, "long_regions", env=ASLEEP)
    work = of_workers(sonde).through("burn")
    assert work.share("main", "long_regions", "even", "sweep", "burn") == pytest.approx(
        0.25, abs=0.15)
    assert work.share("main", "long_regions", "uneven", "sweep", "burn") == pytest.approx(
        0.75, abs=0.15)


def test_a_body_is_one_frame_with_its_function_and_has_its_lines(sonde, regions):
    sonde.record(regions, "long_regions", env=ASLEEP)
    assert not [name for name in sonde.rows() if "omp_fn" in name or "outlined" in name]
    assert not sonde.stacks().through("sweep", "sweep")
    line = next(number for number, text in enumerate(SOURCE, 1) if "in the body" in text)
    assert sonde.rows("--by", "line")["sweep"]["line"] == line
    assert any(row["inferred"] for row in sonde.report("--tree")["rows"] if row["name"] == "sweep")
    assert sonde.stacks("--native").through("burn").where(
        lambda stack: "GOMP_parallel" in stack or "__kmpc_fork_call" in stack)


def test_short_regions_are_shared_out_between_their_callers(sonde, regions):
    sonde.record(regions, "two_callers", "200", "1.5", env=ASLEEP)
    work = of_workers(sonde).through("work")
    assert work.share("often", "brief", "work") == pytest.approx(0.75, abs=0.2)
    assert work.share("main") > 0.9


def test_nested_regions_have_the_whole_path(sonde, regions):
    sonde.record(regions, "nested", env=ASLEEP)
    assert of_workers(sonde).through("burn").share("main", "nested", "sweep", "burn") > 0.8


def test_tasks_stand_under_their_region(sonde, regions):
    sonde.record(regions, "tasks", env=ASLEEP)
    assert of_workers(sonde).through("burn").share("main", "tasks", "burn") > 0.8


def test_waits_are_called_by_what_they_are(sonde, regions):
    sonde.record(regions, "long_regions", options=["--wall"], env=ASLEEP)
    assert sonde.stacks("--state", "blocked").through("uneven", "sweep").through("[OpenMP barrier]")
    assert of_workers(sonde).through("[OpenMP idle]")
    assert not [name for name in sonde.rows() if "omp.so" in name]

    # A waiter that yields its CPU to a busy one may never be sampled.
    sonde.record(regions, "critical", options=["--wall"], env={**ASLEEP, "KMP_USE_YIELD": "0"})
    waits = sonde.stacks("--state", "running,blocked").through("main", "critical")
    assert waits.where(lambda stack: "[OpenMP lock]" in stack or "__kmpc_critical" in stack)
