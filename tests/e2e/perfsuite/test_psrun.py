"""psrun and psinv, and the failures that PerfSuite's users met."""

import os
import platform
import re
import shutil
import socket
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from faults import failing_allocations
from harness import PROGRAMS, require
from perfsuite_files import (build_plugin, counting_config, counts, dotted, functions, mapped,
                             profile_config, reports, samples_by, summary)
from recording import ROOTS_PROFILE_MODE, build

HOST = socket.gethostname()
HAS_COUNTERS = any(Path("/sys/bus/event_source/devices").glob("cpu*"))


@pytest.fixture(scope="module")
def work(module_sonde):
    return module_sonde.compile("ps_work.c", "-pthread", output="work")


@pytest.fixture(scope="module")
def simulation(module_sonde):
    module_sonde.source("ps_simulation.sh", "ps_simulation.c", "ps_library.c", "spin.h")
    module_sonde.command("sh", "ps_simulation.sh")
    return module_sonde.dir / "simulation"


def profile(user, *words, **options):
    user.command("psrun", "-c", "itimer.xml", *words, **options)
    return reports(user)


@pytest.mark.parametrize("kind, event, threshold, seconds", [
    ("PAPI", "task-clock", 50_000, 0.4), ("PAPI", "task-clock", 200_000, 0.4),
    ("itimer", "ITIMER_PROF", 50_000, 2), ("itimer", "ITIMER_PROF", 200_000, 2),
    ("PAPI", "task-clock", 1, 0.4), ("itimer", "ITIMER_PROF", 1, 0.4)])
def test_loading_80_libraries_is_in_the_profile(sonde, simulation, kind, event, threshold, seconds):
    done = sonde.command("psrun", "-X", "-c", profile_config(sonde, event, threshold, kind),
                         simulation, env={"LOAD_SECONDS": str(seconds)})
    assert done.stdout == "finished\n"
    [report] = reports(sonde)
    listed = {Path(module.get("file")).name for module in ElementTree.parse(report).iter("module")}
    assert {f"lib{side}{n}.so" for side in ("inner", "outer") for n in range(1, 41)} <= listed
    found = functions(sonde, report)
    assert found["prepare_library"] > 0.5 * sum(found.values())
    period = int(mapped(sonde, report).findtext(".//period"))
    assert period > threshold if "lowered" in done.stderr else period == threshold != 1
    if seconds == 2:
        assert 0.9 < found["prepare_library"] * threshold / 1e6 < 2.7


def test_a_profile_gives_true_shares_and_lines(anyone, work):
    [report] = profile(anyone, work)
    pid = ElementTree.parse(report).findtext("pid")
    assert {path.name for path in anyone.dir.glob("work*")} == {
        f"work.{pid}.{HOST}.xml", f"work.{pid}.{HOST}.sonde"}
    done = anyone.command("psprocess", report)
    assert done.stderr == ""
    found = summary(done.stdout, "Function")
    assert found["heavy"] / (found["heavy"] + found["light"]) == pytest.approx(0.75, abs=0.08)
    line = 1 + (PROGRAMS / "ps_work.c").read_text().split("the hot line")[0].count("\n")
    assert re.fullmatch(rf"heavy:.*/ps_work\.c:{line}",
                        next(iter(summary(done.stdout, "Function:File:Line"))))
    assert next(iter(summary(done.stdout, "Module"))) == str(work)
    assert anyone.rows(report)["heavy"]["self_samples"] == found["heavy"]
    assert anyone.stacks(report.with_suffix(".sonde")).share("main", "heavy") > 0.6


def test_the_xml_has_the_form_that_other_tools_read(sonde, work):
    [report] = profile(sonde, "-p", "-t", 2000, work, env={"PS_HWPC_ANNOTATION": "a<b & \033c"})
    root = ElementTree.parse(report).getroot()
    assert [child.tag for child in root] == [
        "date", "hostname", "domainname", "pid", "thread", "username", "command", "annotation",
        "wallclock", "cputime", "machineinfo", "hwpcprofiledata"]
    time.strptime(root.findtext("date"), "%a %b %d %H:%M:%S %Y")
    assert root.findtext("annotation") == r"a<b & \x1bc"
    assert root.findtext(".//threshold") == "2000"
    assert int(root.findtext("wallclock")) / float(root.findtext(".//clockspeed")) / 1e6 > 0.39
    pcs = [(module.get("file"), sample.get("pc"))
           for module in root.iter("module") for sample in module.iter("sample")]
    assert len(pcs) == len(set(pcs))
    assert sum(int(sample.text) for sample in root.iter("sample")) == int(
        root.findtext(".//totalsamples"))


def test_the_real_timer_samples_a_sleep(sonde, work):
    sonde.command("psrun", "-c", profile_config(sonde, "ITIMER_REAL", 1000), work, "sleep")
    found = functions(sonde, *reports(sonde))
    assert sum(count for name, count in found.items() if "nanosleep" in name) > 250
    assert found["heavy"] > 200


def test_any_event_can_be_profiled(sonde, work):
    sonde.command("psrun", "-c", profile_config(sonde, "page-faults", 100), work)
    assert functions(sonde, *reports(sonde))["touch_pages"] == pytest.approx(40, abs=8)


def test_without_perf_event_a_timer_profiles_and_times_are_counted(sonde, work):
    denied = [build(sonde, "deny.c"), "perf", "psrun"]
    sonde.command(*denied, "-o", "profile", "-c", "itimer.xml", work)
    assert functions(sonde, *reports(sonde)).most_common(1)[0][0] == "heavy"
    sonde.command(*denied, work)
    values = dotted(sonde.command("psprocess", *reports(sonde, "work*.xml")).stdout)
    assert values["Page faults"] == "unavailable" and float(values["CPU time (seconds)"]) > 0.39


def test_the_domain_says_what_was_really_sampled(anyone, work):
    done = anyone.command("psrun", "-c", "/gone/share/perfsuite/xml/pshwpc/itimer.xml", "-t", 200,
                          "-d", "all", work)
    root = mapped(anyone, *reports(anyone))
    is_refused = "may not sample in the kernel" in done.stderr
    assert root.find(".//hwpcevent").get("domain") == ("user" if is_refused else "all")
    assert ("[kernel]" in samples_by("module", root)) != is_refused


def test_each_file_keeps_its_rank(sonde, work):
    for rank in 3, 5:
        sonde.command("psrun", "-c", "itimer.xml", work,
                      env={"OMPI_COMM_WORLD_RANK": str(rank), "OMPI_COMM_WORLD_SIZE": "8"})
    sonde.command("psprocess", "-x", "-o", "mapped", *reports(sonde))
    assert set(sonde.rows("--by", "rank", "mapped")) == {"rank 3", "rank 5"}


def test_libraries_opened_late_and_their_libraries_are_attributed(sonde, work):
    build_plugin(sonde)
    [report] = profile(sonde, work, "plugin")
    modules = {Path(module.get("name")).name: samples_by("function", module)
               for module in mapped(sonde, report).iter("module")}
    assert modules["libplugin.so"]["in_plugin"] > 60
    assert modules["libhelper.so"]["in_helper"] > 60


@pytest.mark.parametrize("keeps_companion", [True, False])
def test_a_binary_without_debug_data_maps_alike_under_either_mapper(sonde, keeps_companion):
    require("addr2line")
    [report] = profile(sonde, sonde.compile("ps_work.c", "-g0"))
    if not keeps_companion:
        report.with_suffix(".sonde").unlink()
    first = sonde.command("psprocess", report).stdout
    assert list(summary(first, "Function"))[:2] == ["heavy", "light"]
    assert all(sonde.command("psprocess", report).stdout == first for _ in range(3))

    def own_module(**options):
        return ElementTree.tostring(mapped(sonde, report, **options).find(".//module"))
    assert own_module(env={"PSPROCESS_MAPPER": "addr2line"}) == own_module()


def test_a_report_made_elsewhere_matches(sonde):
    program = sonde.compile("ps_work.c")
    [report] = profile(sonde, program)
    here = [sonde.command("psprocess", *flags, report).stdout for flags in ([], ["-x"])]
    (sonde.dir / "elsewhere").mkdir()
    for suffix in ".xml", ".sonde":
        report.with_suffix(suffix).rename(sonde.dir / "elsewhere" / f"renamed{suffix}")
    shutil.copyfile("/bin/true", program)
    assert here == [sonde.command("psprocess", *flags, "elsewhere/renamed.xml",
                                  env={"TZ": "Asia/Tokyo"}).stdout for flags in ([], ["-x"])]


def test_without_its_companion_a_report_is_unverified(sonde):
    program = sonde.compile("ps_work.c")
    [report] = profile(sonde, program)
    truth = functions(sonde, report)["heavy"]
    report.with_suffix(".sonde").unlink()
    done = sonde.command("psprocess", report)
    assert "could not verify" in done.stderr
    assert summary(done.stdout, "Function")["heavy"] == truth
    assert "unverified" in [note["reason"] for note in sonde.report(report)["quality"]["notes"]]
    program.rename(sonde.dir / "moved")
    assert str(program) in sonde.command("psprocess", report).stderr
    assert functions(sonde, "-e", "moved", report)["heavy"] == truth


def test_an_unstripped_copy_names_a_stripped_run(sonde):
    program = sonde.compile("ps_work.c")
    sonde.command("strip", program, "-o", "stripped")
    [report] = profile(sonde, "./stripped")
    assert functions(sonde, report)["??"] > 200
    assert functions(sonde, "-e", program, report)["heavy"] > 200


@pytest.mark.parametrize("flag, mode", [("-p", "thread"), ("-f", "fork")])
def test_threads_and_children_get_their_own_profiles(sonde, work, flag, mode):
    found = [functions(sonde, report) for report in profile(sonde, flag, "-o", "run", work, mode)]
    assert sorted((one["heavy"] > 200, one["light"] > 60) for one in found) == [
        (False, True), (True, False)]
    thread = r"\.[01]" * (flag == "-p")
    assert all(re.fullmatch(rf"run{thread}\.\d+\.{HOST}\.xml", path.name)
               for path in reports(sonde))


@pytest.mark.parametrize("flags, mode, expected", [
    ([], "", [4000]), ([], "thread", [4000]), (["-p"], "thread", [1000, 3000]),
    ([], "fork", [3000]), (["-f"], "fork", [1000, 3000]), (["-f", "-p"], "fork", [1000, 3000])])
def test_counts_are_those_of_each_file_s_own_part(sonde, work, flags, mode, expected):
    done = sonde.command("psrun", *flags, work, mode)
    found = sorted(counts(report)["page-faults"] for report in reports(sonde))
    assert found == pytest.approx([count + 100 for count in expected], abs=100)
    assert ("-f" in done.stderr) == (mode == "fork" and not flags)
    [saved] = reports(sonde, "*.sonde")
    assert "page-faults" in sonde.run("report", saved).stdout


def test_counts_agree_with_perf(sonde, work):
    peer = sonde.command(require("perf"), "stat", "-x,", "-e", "page-faults:u", work).stderr
    sonde.command("psrun", work, env={"PS_HWPC_CONFIG": counting_config(sonde, "page-faults")})
    assert counts(*reports(sonde)) == {
        "page-faults": pytest.approx(int(peer.split(",")[0]), rel=0.02)}


def test_the_counting_report_has_times(sonde, work):
    sonde.command("psrun", "-F", "text", work)
    values = dotted(reports(sonde, "work.*.txt")[0].read_text())
    assert float(values["CPU time (seconds)"]) > 0.39
    assert float(values["Wall clock time (seconds)"]) > 0.39
    assert values["Counting domain"] == "user"


@pytest.mark.skipif(HAS_COUNTERS, reason="this machine has hardware counters")
def test_what_cannot_be_counted_is_unavailable_and_never_zero(sonde):
    config = counting_config(sonde, "PAPI_TOT_CYC", "PAPI_TOT_INS", "page-faults")
    assert "PAPI_TOT_CYC is unavailable" in sonde.command("psrun", "-c", config, "true").stderr
    assert list(counts(*reports(sonde))) == ["page-faults"]
    values = dotted(sonde.command("psprocess", *reports(sonde)).stdout)
    assert values["Total cycles"] == values["Graduated instructions per cycle"] == "unavailable"
    done = sonde.command("psrun", "-C", "-c", "papi_profile_cycles.xml", "echo", status=125)
    assert "PAPI_TOT_CYC cannot be sampled" in done.stderr and done.stdout == ""


@pytest.mark.skipif(not HAS_COUNTERS, reason="this machine has no hardware counters")
def test_hardware_presets_count_and_profile(sonde, work):
    sonde.command("psrun", "-o", "count", work)
    assert counts(*reports(sonde))["PAPI_TOT_INS"] > 1e7
    sonde.command("psrun", "-C", "-c", "papi_profile_cycles.xml", "-t", 1_000_000, work)
    assert functions(sonde, *reports(sonde, "work*.xml")).most_common(1)[0][0] == "heavy"


@pytest.mark.parametrize("config", ["default.xml", "profil.xml"])
def test_the_exit_status_is_the_command_s_only_on_request(sonde, config):
    psrun, failing = ["psrun", "-c", config], ["sh", "-c", "exit 7"]
    sonde.command(*psrun, *failing)
    sonde.command(*psrun, "-X", *failing, status=7)
    sonde.command(*psrun, *failing, status=7, env={"PSRUN_EXITSTATUS": "1"})
    assert "not found" in sonde.command(*psrun, "absent", status=127).stderr
    assert len(reports(sonde)) == len(reports(sonde, "*.sonde")) == 3
    done = sonde.command(*psrun, "-o", "no/folder", "echo", "ran", status=125)
    assert done.stdout == "" and "no/folder" in done.stderr


def test_a_killed_program_still_leaves_its_profile(sonde, work):
    [report] = profile(sonde, "-X", work, "crash", status=137)
    assert functions(sonde, report)["heavy"] > 200


@pytest.mark.parametrize("words, name", [
    (["--resource"], "--resource"), (["--resource=5"], "--resource"), (["--md5"], "--md5"),
    (["-o", "x", "--resourceonly=1"], "--resourceonly"), (["-fS", "2,15"], "-S")])
def test_what_cannot_be_honoured_is_refused_by_name(sonde, words, name):
    done = sonde.command("psrun", *words, "echo", "ran", status=125)
    assert f"{name} is not supported" in done.stderr and "sonde " in done.stderr
    assert done.stdout == ""
    assert sonde.command("psrun", "echo", *words).stdout.split() == words


def test_each_debug_level_says_more(sonde):
    sizes = [len(sonde.command("psrun", "-c", "itimer.xml", "-t", 100, "ls", "/usr/bin",
                               env={"PS_DEBUG": str(level)}).stderr.splitlines())
             for level in range(4)]
    assert sizes[0] <= 1 and sizes == sorted(set(sizes))


@pytest.mark.parametrize("text, line, cause", [
    ("", 1, "empty"),
    ('<ps_hwpc_eventlist>\n<ps_hwpc_event name="cs">\n</ps_hwpc_eventlist>', 3, "of line 2"),
    ('<ps_hwpc_eventlist>\n\n<ps_hwpc_event name="PAPI_TOT_CYK"/></ps_hwpc_eventlist>', 3,
     "PAPI_TOT_CYC"),
    ('\n<ps_hwpc_eventlist>\n<ps_hwpc_evnt name="cs"/></ps_hwpc_eventlist>', 3, "ps_hwpc_evnt"),
    ('<ps_hwpc_profile>\n<ps_hwpc_event threshold="1.000"/></ps_hwpc_profile>', 2, "whole number"),
    ('<ps_hwpc_profile><ps_hwpc_event/>\n<ps_hwpc_event/></ps_hwpc_profile>', 2, "one event"),
    ('<ps_hwpc_profile class="gprof"/>', 1, "itimer"),
    ('<ps_hwpc_profile class=“PAPI”/>', 1, "quotes"),
    ("<hwpcreport/>", 1, "ps_hwpc_eventlist")])
def test_a_bad_configuration_is_refused_with_file_and_line(sonde, text, line, cause):
    (sonde.dir / "bad.in").write_text(text)
    done = sonde.command("psrun", "-c", "bad.in", "echo", "ran", status=125)
    assert f"bad.in:{line}: " in done.stderr and cause in done.stderr
    assert done.stdout == "" and not reports(sonde, "echo*")


def test_a_configuration_may_be_typed_loosely(sonde):
    (sonde.dir / "typed.in").write_bytes(
        b'\r\n  <?xml version="1.0"?>\r\n<!DOCTYPE ps_hwpc_profile SYSTEM "/absent.dtd">\r\n'
        b"<PS_HWPC_Profile CLASS=' Itimer ' domain='USER'><!-- timer -->\r\n"
        b"<ps_hwpc_event threshold=' 50,000 '> itimer_virtual </ps_hwpc_event></PS_HWPC_Profile>")
    sonde.command("psrun", "-c", "typed.in", "true")
    event = ElementTree.parse(*reports(sonde)).find(".//profileevent")
    assert (event.get("name"), event.findtext("threshold")) == ("ITIMER_VIRTUAL", "50000")


def test_psinv_describes_this_machine(sonde):
    plain, extended = (sonde.command("psinv", *flags).stdout for flags in ([], ["-x"]))
    assert re.search(rf"Node CPUs +: {os.cpu_count()}\n", plain) and platform.release() in plain
    assert sonde.run("--version").stdout in extended
    assert "Instructions completed" in sonde.command("psinv", "-p").stdout


@pytest.mark.parametrize("config", ["default.xml", "itimer.xml"])
def test_on_a_full_disk_the_command_runs_on_and_no_half_report_is_left(sonde, config):
    done = sonde.command("prlimit", "--fsize=1500", "psrun", "-c", config, "echo", "ran",
                         status=125)
    assert done.stdout == "ran\n" and done.stderr.count("File too large") == 1
    assert reports(sonde) == []


@pytest.mark.parametrize("config", ["null.xml", "itimer.xml"])
def test_without_memory_psrun_says_so_or_writes_a_whole_report(sonde, config):
    for done in failing_allocations(sonde, "-c", config, "true", program="psrun", limit=6):
        if done.returncode:
            assert done.returncode == 125 and done.stderr, done.fault
        else:
            assert [ElementTree.parse(path).getroot().tag for path in reports(sonde)][:1] == [
                "hwpcreport"], done.fault
        for path in reports(sonde):
            path.unlink()


def test_only_root_may_read_a_profile_with_the_kernels_addresses(sonde, root_sonde):
    def modes(user):
        profile(user, "-d", "all" if user is root_sonde else "user", "touch", "own", umask=0o022)
        return {path.suffix: path.stat().st_mode & 0o777
                for path in [*user.dir.glob("touch.*"), user.dir / "own"]}

    assert modes(sonde) == {".sonde": 0o644, ".xml": 0o644, "": 0o644}
    assert modes(root_sonde) == {".sonde": ROOTS_PROFILE_MODE, ".xml": ROOTS_PROFILE_MODE,
                                 "": 0o644}
