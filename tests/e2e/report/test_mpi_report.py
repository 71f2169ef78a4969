"""Real jobs under Open MPI, with an imbalance that is known."""

from pytest import approx

from harness import require


def mpirun(sonde, ranks, *words, **options):
    # A rank that yields while it waits can get no sample at all on a busy machine.
    return sonde.command(require("mpirun"), "--oversubscribe", "--bind-to", "none",
                         "--mca", "mpi_yield_when_idle", "0",
                         "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo",
                         "-n", ranks, *words, **options)


def record(sonde, ranks, *command, options=(), **keywords):
    mpirun(sonde, ranks, sonde.path, "record", "-o", "job/", *options, "--", *command, **keywords)
    return sonde.report("job")


def test_the_slow_rank_is_found_and_the_others_wait_in_mpi(sonde):
    report = record(sonde, 3, sonde.compile("uneven_mpi.c", compiler="mpicc"))
    solve = sonde.rows("job")["solve"]
    assert (report["ranks"], solve["rank_of_max"]) == (3, 2)
    assert [solve[f"rank_{key}"] for key in ("min", "mean", "max", "saving")] == approx(
        [0.2, 1 / 3, 0.6, 0.6 - 1 / 3], rel=0.25)
    assert report["split"]["computing"]["rank_of_max"] == 2 and solve["mpi"] == 0
    assert any(call["name"].endswith("MPI_Barrier") for call in report["mpi_calls"])

    mpirun(sonde, 2, sonde.path, "merge", "-o", "parts/", "job")
    assert len(list((sonde.dir / "parts").iterdir())) == 2
    assert sonde.report("parts") == report


def test_a_killed_rank_is_named_and_the_rest_reported(sonde):
    program = sonde.compile("uneven_mpi.c", compiler="mpicc")
    report = record(sonde, 3, program, "die", options=["--flush", "0.2"], status=None)
    notes = {note["reason"]: note["text"] for note in report["quality"]["notes"]}
    assert not report["quality"]["finished"]
    assert any(ranks in notes["unfinished"] for ranks in ("rank 1", "ranks 0-", "ranks 1-"))
    assert sonde.rows("job")["solve"]["rank_min"] == approx(0.2, rel=0.25)


def test_fortran_threads_work_in_their_region_and_wait_apart_from_it(sonde):
    program = sonde.compile("uneven_hybrid.f90", "-fopenmp", compiler="mpif90")
    report = record(sonde, 2, program, options=["--wall"])
    region = max(report["rows"], key=lambda row: row["computing"])
    assert "region" in region["name"] and region["rank_of_max"] == 1
    assert (region["rank_min"], region["rank_max"]) == approx((0.4, 0.8), rel=0.25)
    assert region["openmp_wait"] == 0 and report["split"]["openmp_wait"]["total"] > 0.02
    by_thread = sonde.rows("--across", "threads", "--rank", "1", "job")[region["name"]]
    assert by_thread["thread_max"] == approx(0.6, rel=0.25)

    graph = sonde.rows("--graph", "job")[region["name"]]
    leaves = sonde.stacks("job").where(lambda stack: stack[-1] == region["name"])
    assert graph["self"] == region["self"] == approx(leaves.total / 1e9)
    assert sum(arc["total"] for arc in graph["callers"]) == approx(region["total"])
