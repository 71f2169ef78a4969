"""Regions of libsonde, and the marks that they leave for a recorder."""

import re
import shutil

import pytest
from counting import near, rank_variables, values
from harness import BUILD, ROOT, SANITIZED, require
from recording import about, build, record

# A sanitized library takes faults of its own.
SLACK = 2500 if SANITIZED else 100
SANITIZE = ["-fsanitize=address,undefined"] * SANITIZED
LINK = ["-Iinclude", "-Llib", "-lsonde", "-Wl,-rpath,$ORIGIN/lib", "-pthread", *SANITIZE]
# The leak checker cannot stop a process that is being traced.
TRACED = {"ASAN_OPTIONS": "detect_leaks=0"}
COMPILER = re.search(r"CMAKE_C_COMPILER:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]


@pytest.fixture(scope="module")
def program(module_sonde):
    shutil.copytree(ROOT / "include", module_sonde.dir / "include")
    (module_sonde.dir / "lib").mkdir()
    for library in BUILD.glob("lib/libsonde.*"):
        shutil.copy(library, module_sonde.dir / "lib")
    return module_sonde.compile("count/regions.c", *LINK, compiler=COMPILER)


def by_region(result, name):
    return values(result, name, "total", "region")


def entries(result):
    return {row["region"]: row["entries"] for row in result["rows"] if row["scope"] == "total"}


def test_nested_regions_are_counted_for_each_thread(anyone, program):
    done = anyone.command(program, "nested")
    assert done.stdout + done.stderr == ""
    result = anyone.report("--by", "thread", "regions-regions.sonde")
    assert entries(result) == {"solve": 1, "step": 10, "step/solve": 10}
    assert by_region(result, "page-faults") == {
        "solve": near(0, SLACK), "step": near(5000, SLACK), "step/solve": near(4000, SLACK)}
    assert [row["value"] for row in result["rows"] if row["scope"] == "thread"
            and (row["region"], row["name"]) == ("step", "page-faults")] == [near(2500, SLACK)] * 2
    clock, wall = (by_region(result, name)["solve"] for name in ("task-clock", "wall-time"))
    assert 0.14 < clock < wall - 0.09
    assert list(entries(anyone.report("--region", "solve"))) == ["solve", "step/solve"]
    assert "'solve'" in anyone.run("report", "--region", "slove", status=1).stderr


def test_a_call_out_of_order_returns_a_status_and_changes_nothing(sonde, program):
    sonde.command(program, "misuse")
    assert entries(sonde.report()) == {"a": 1, "a/b": 1}


@pytest.mark.parametrize("limit", ["--fsize=20", "--nofile=4"])
def test_the_program_ends_well_under_tight_limits(sonde, program, limit):
    if SANITIZED and "nofile" in limit:
        pytest.skip("the sanitizers need descriptors of their own")
    done = sonde.command("prlimit", limit, program, "nested")
    assert done.stdout + done.stderr == ""


def test_a_recursion_counts_once_however_deep(sonde, program):
    assert int(sonde.command(program, "recursion").stdout) == near(5000, SLACK)
    assert [path.name for path in sonde.dir.glob("*.sonde")] == ["chosen.sonde"]
    assert [note["reason"] for note in sonde.report()["notes"]] == ["regions-skipped"]


def test_a_forked_child_counts_for_itself_and_exit_ends_open_regions(sonde, program):
    sonde.command(program, "forks", env={"SONDE_REGION_OUTPUT": "r.sonde"})
    [child] = sonde.dir.glob("r.sonde.*")
    assert by_region(sonde.report(child), "page-faults") == {"child": near(3000, SLACK)}
    assert by_region(sonde.report("r.sonde"), "page-faults") == {"parent": near(0, SLACK)}


def test_threads_give_their_descriptors_back(sonde, program):
    sonde.command("prlimit", "--nofile=32", program, "threads")
    result = sonde.report()
    assert entries(result) == {"brief": 300} and by_region(result, "page-faults")["brief"] >= 0


def test_the_environment_chooses_events_and_output(sonde, program):
    sonde.command(program, "threads", env={"SONDE_REGION_OUTPUT": ""})
    assert not list(sonde.dir.glob("*.sonde"))
    sonde.command(program, "nested", env={"SONDE_REGION_EVENTS": "cs"})
    assert by_region(sonde.report(), "context-switches")["solve"] >= 1
    sonde.command(program, "threads",
                  env={"SONDE_REGION_EVENTS": "cz", "SONDE_REGION_OUTPUT": "d/"})
    assert "unknown event 'cz'" in sonde.report("d")["notes"][0]["text"]


def test_regions_have_their_times_where_perf_event_is_denied(sonde, program):
    sonde.command(build(sonde, "deny.c"), "perf", program, "nested")
    result = sonde.report()
    assert by_region(result, "task-clock")["solve"] == about(0.15)
    assert by_region(result, "page-faults")["solve"] is None


def test_the_regions_of_a_job_go_to_one_folder(sonde, program):
    for rank in range(2):
        sonde.command(program, "threads", env=rank_variables(rank, 2))
    assert entries(sonde.report("regions-7")) == {"brief": 600}


def test_the_static_library_writes_at_exit_too(module_sonde, program):
    static = module_sonde.compile("count/regions.c", "-Iinclude", "lib/libsonde.a", "-ldeflate",
                                  "-lzstd", "-llzma", "-lm", *SANITIZE, output="static",
                                  compiler=COMPILER)
    module_sonde.command(static, "threads")
    assert entries(module_sonde.report("static-regions.sonde")) == {"brief": 300}


def test_fortran_has_the_same_calls(module_sonde, program):
    if SANITIZED and "clang" in COMPILER:
        pytest.skip("gfortran cannot link clang's sanitizers")
    module_sonde.command(require("gfortran"), "-std=f2008", "-Wall", "-Wextra", "-Werror", "-c",
                         "include/sonde/sonde_region.f90")
    fortran = module_sonde.compile("count/regions.f90", "-fopenmp", "sonde_region.o", *LINK,
                                   output="fortran")
    assert module_sonde.command(fortran).stdout == "5 region 'sweep' is not open in this thread\n"
    assert entries(module_sonde.report("fortran.sonde")) == {"sweep": 10}


def spinners(sonde, *options):
    rows = sonde.rows("profile.sonde", *options)
    return {name: rows[name]["total"] for name in ("outside", "inside", "deeper") if name in rows}


@pytest.mark.parametrize("sampler", ["copy", "stop"])
def test_marks_let_every_view_show_one_region(sonde, program, sampler):
    record(sonde, sampler, program, "marks", options=["--regions"], env=TRACED)
    assert spinners(sonde)["outside"] == about(0.3)
    assert spinners(sonde, "--region", "I/O, and more") == {
        "inside": about(0.15), "deeper": about(0.15)}
    assert sonde.stacks("--region", "inner", "profile.sonde").share("deeper") > 0.95
    assert "sonde-mark" not in sonde.run("report", "--by", "module", "--unsampled",
                                         "profile.sonde").stdout


def test_a_region_goes_on_from_file_to_file(sonde, program):
    record(sonde, "copy", program, "marks", options=["--regions", "--rotate", "0.05"], env=TRACED)
    assert spinners(sonde, "--region", "I/O, and more") == {
        "inside": about(0.15), "deeper": about(0.15)}
    alone = [sonde.rows(part, "--region", "inner") for part in sonde.dir.glob("profile.sonde/*")
             if "deeper" in sonde.rows(part)]
    assert sum(rows["deeper"]["total"] for rows in alone) == about(0.15)


def test_marks_are_left_only_on_request(sonde, program):
    sonde.record(program, "marks")
    assert "no region" in sonde.run("report", "--region", "inner", "profile.sonde", status=1).stderr


@pytest.mark.parametrize("sampler", ["copy", "stop"])
def test_a_program_pauses_and_resumes_its_recording(sonde, program, sampler):
    record(sonde, sampler, program, "pauses", options=["--wall"], env=TRACED)
    assert spinners(sonde) == {"deeper": about(0.15), "inside": about(0.15)}
    assert "usleep" not in sonde.rows("profile.sonde")
    assert sonde.report("profile.sonde")["quality"]["unsampled_system_seconds"] < 0.2


def test_a_program_can_end_the_pause_that_it_was_started_in(sonde, program):
    sonde.record(program, "pauses", options=["--paused"])
    assert list(spinners(sonde)) == ["inside"]
