"""libpshwpc and libperfsuite, from C and Fortran."""

import os
import re
import shutil
from xml.etree import ElementTree

import pytest
from faults import failing_allocations
from harness import BUILD, ROOT, SANITIZED, require
from perfsuite_files import (build_plugin, counting_config, counts, functions, profile_config,
                             reports)
from recording import ROOTS_PROFILE_MODE

# Slow enough for the rings to hold a whole test, however late they are drained.
PROFILING = {"PS_HWPC_CONFIG": "itimer.xml", "PS_HWPC_THRESHOLD": "2500"}
either_mode = pytest.mark.parametrize("env", [{}, PROFILING], ids=["counting", "profiling"])


@pytest.fixture(scope="module")
def flags(module_sonde):
    home = module_sonde.dir
    shutil.copytree(ROOT / "include", home / "include")
    shutil.copytree(BUILD / "lib", home / "lib", ignore=shutil.ignore_patterns("*.a"))
    return [f"-I{home}/include", f"-L{home}/lib", f"-Wl,-rpath,{home}/lib", "-lperfsuite",
            *["-fsanitize=address,undefined"] * SANITIZED]


@pytest.fixture(scope="module")
def calls(module_sonde, flags):
    return module_sonde.compile("ps_calls.c", "-Wall", "-Werror", "-lpshwpc_r", "-pthread", *flags)


def work_in(user, report):
    """In the units of ps_calls.c: 1,000 page faults, or 20 samples."""
    if ElementTree.parse(report).getroot().get("mode") == "count":
        return counts(report)["page-faults"] / 1000
    found = functions(user, report)
    assert found["unmeasured"] == 0
    return found["measured"] / 20


def units(*expected):
    return pytest.approx(list(expected), rel=0.35)


@either_mode
@pytest.mark.parametrize("way, expected", [
    ("once", [2]), ("threads", [2, 4, 6]), ("child", [2]), ("disorder", [1])])
def test_only_a_thread_s_own_started_time_is_measured(sonde, calls, env, way, expected):
    assert sonde.command(calls, way, env=env).stderr == ""
    assert sorted(work_in(sonde, report) for report in reports(sonde)) == units(*expected)
    name = r"out\.[123]\.\d+\..+\.xml" if way == "threads" else r"out\.\d+\.xml"
    assert all(re.fullmatch(name, report.name) for report in reports(sonde))


@either_mode
def test_phases_are_written_apart_and_none_is_overwritten(sonde, calls, env):
    sonde.command(calls, "phases", env=env)
    found = {ElementTree.parse(report).findtext("annotation"): work_in(sonde, report)
             for report in reports(sonde)}
    assert [found["first"], found["second"]] == units(2, 1)


@either_mode
def test_one_call_measures_until_exit(sonde, calls, env):
    sonde.command(calls, env=env)
    assert [work_in(sonde, report) for report in reports(sonde, "ps_calls.*.xml")] == units(1)


def test_counts_can_be_read_in_the_order_of_the_configuration(sonde, calls):
    config = counting_config(sonde, "page-faults", "task-clock", "PAPI_TOT_INS")
    lines = sonde.command(calls, "read", env={"PS_HWPC_CONFIG": config}).stdout.splitlines()
    names, values = zip(*(line.split() for line in lines))
    assert names == ("page-faults", "task-clock", "PAPI_TOT_INS")
    assert 1000 <= int(values[0]) < 1200 and int(values[1]) > 4e7
    assert int(values[2]) == -1 or int(values[2]) > 1e6


def test_a_profile_has_late_libraries_and_stacks_and_needs_no_handler(sonde, calls):
    build_plugin(sonde)
    handlers = sonde.command(calls, "plugin", env={"PS_HWPC_FORMAT": "text"}).stdout
    assert handlers == "" or SANITIZED
    config = profile_config(sonde, "task-clock", 2_000_000)
    assert sonde.command(calls, "plugin", env={"PS_HWPC_CONFIG": config}).stdout == handlers
    found = functions(sonde, *reports(sonde))
    assert found["in_plugin"] > 30 and found["in_helper"] > 30
    assert sonde.stacks(*reports(sonde, "*.sonde")).share("main", "plugin") > 0.9


def test_any_event_can_be_profiled(sonde, calls):
    sonde.command(calls, "once", env={"PS_HWPC_CONFIG": profile_config(sonde, "page-faults", 50)})
    assert functions(sonde, *reports(sonde))["touch_pages"] == pytest.approx(40, abs=8)


def test_the_profiler_does_not_outlive_the_program_s_threads(sonde, calls):
    sonde.command(calls, "leave", env=PROFILING, timeout=30)


@either_mode
def test_a_report_that_does_not_fit_is_an_error_code(sonde, calls, env):
    done = sonde.command("prlimit", "--fsize=200", calls, "once", env=env, status=1)
    assert "the report cannot be written" in done.stderr and not list(sonde.dir.glob("out.*"))


@either_mode
def test_without_memory_a_call_fails_and_the_program_goes_on(sonde, calls, env):
    for done in failing_allocations(sonde, "once", program=calls, env=env, limit=3):
        assert re.fullmatch(r"(line \d+: .*\n)?", done.stderr), done.fault
        for report in reports(sonde):
            assert ElementTree.parse(report).getroot().tag == "hwpcreport"
            report.unlink()


def test_a_bad_configuration_is_an_error_code(sonde, calls):
    env = {"PS_HWPC_CONFIG": counting_config(sonde, "page-fault")}
    assert "configuration" in sonde.command(calls, "once", env=env, status=1).stderr
    told = sonde.command(calls, "once", env=env | {"PS_DEBUG": "1"}, status=1).stderr
    assert "config.in:2: " in told and "page-faults" in told


def test_the_utilities_tell_time_and_memory(sonde, calls):
    seconds, resident, total = map(float, sonde.command(calls, "utilities").stdout.split())
    assert 0.1 <= seconds < 60 and 100 < resident < 200
    assert total == pytest.approx(os.sysconf("SC_PHYS_PAGES") * 4096 / 2**20, rel=0.01)


def test_fortran_counts_and_profiles(sonde, flags):
    program = sonde.compile("ps_calls.f", "-lpshwpc", *flags, compiler=require("gfortran"))
    done = sonde.command(program, env={"PS_HWPC_CONFIG": counting_config(sonde, "task-clock")})
    [counted] = reports(sonde, "padded.*.xml")
    assert done.stdout.split() == ["1", str(counts(counted)["task-clock"])]
    assert done.stderr == "done: no error\n"
    counted.unlink()
    sonde.command(program, env=PROFILING)
    assert functions(sonde, *reports(sonde)).most_common(1)[0][0] == "calls"


def test_the_fortran_header_has_the_codes_of_the_c_header():
    c, fortran = ((ROOT / "include" / name).read_text() for name in ("perfsuite.h", "fperfsuite.h"))
    codes = re.findall(r"#define (PS_\w+) (\d+)", c)
    assert codes == re.findall(r"(PS_\w+) = (\d+)", fortran) != []


def test_only_root_may_read_a_profile_with_the_kernels_addresses(root_sonde, calls):
    root_sonde.command(calls, "once", env=PROFILING, umask=0o022)
    modes = {path.suffix: path.stat().st_mode & 0o777 for path in root_sonde.dir.glob("out.*")}
    assert modes == dict.fromkeys([".sonde", ".xml"], ROOTS_PROFILE_MODE)
