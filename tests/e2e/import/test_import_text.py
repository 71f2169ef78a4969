"""The text of perf script, folded stacks and pprof, as input."""

import gzip
import lzma
import os
import re
import shutil

import pytest
from export_cases import HOSTILE, hostile, tangle
from foreign_files import bare_pprof
from harness import public_data, require
from perf_tool import FRAME_POINTERS, perf_record, perf_report, self_costs, whole
from perfsuite_files import MAPPED
from synthetic import MS, Synthetic

FOLDED = "main;solve;operator new(unsigned long) 30\nmain;solve 20\nmain 1\nmain;solve 5\n"
STACKS = {("main", "solve", "operator new(unsigned long)"): 30, ("main", "solve"): 25, ("main",): 1}


def saved(sonde, data, name="input"):
    (sonde.dir / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


@pytest.mark.parametrize("text", [
    FOLDED, FOLDED.strip(), "\ufeff" + FOLDED, FOLDED.replace("\n", " \r\n\r\n"),
    "# made by hand\n" + FOLDED, FOLDED.replace(" 30", "\t30"), FOLDED.replace(";", " ; "),
    FOLDED.replace("\n", "\r\r\n"), FOLDED + "idle 0\n", FOLDED.replace("\n", "\r\n", 2),
    FOLDED.replace("\n", "\n\ufeff"), FOLDED.replace("\n", ".0\n"),
    gzip.compress(FOLDED[:9].encode()) + gzip.compress(FOLDED[9:].encode()),
], ids=range(13))
def test_folded_stacks_read_alike_however_they_were_saved(sonde, text):
    assert sonde.stacks(saved(sonde, text)) == STACKS
    assert sonde.report("input")["quality"]["samples"] == 56


def test_a_stray_line_is_named_and_the_rest_is_used(sonde):
    done = sonde.run("export", "-f", "folded", saved(sonde, FOLDED + "Killed\n"))
    assert "input: skipped 1 line" in done.stderr and "line 5" in done.stderr
    assert sonde.stacks("input") == STACKS


@pytest.mark.parametrize("data, complaint", [
    (FOLDED + "main 1.234\n", "line 5: the count '1.234' is not a plain whole number"),
    (FOLDED + "main 1.000\n", "line 5: the count '1.000'"),
    (FOLDED + f"main {2 ** 64 - 9}\n", "line 5: its counts add up to more than 64 bits"),
    (FOLDED.encode("utf-16"), "it is binary or UTF-16, and not UTF-8 text"),
    (lzma.compress(FOLDED.encode()), "plain or in gzip: it is binary"),
    (FOLDED.replace("\n", "\r"), "its lines end in CR alone"),
    (FOLDED + "main -3\n", "line 5: the count '-3'"),
    ("main;a 1 2\nmain;b 3 4\n", "two counts"),
    (gzip.compress(FOLDED.encode())[:-9], "gzip data from offset 0 on is damaged"),
    ("Dear all,\nplease find\nit attached.\n", "not a Sonde profile"),
], ids=range(10))
def test_what_cannot_be_read_for_certain_is_refused(sonde, data, complaint):
    assert complaint in sonde.run("report", saved(sonde, data), status=1).stderr


def test_imports_join_and_compare_by_name(sonde):
    saved(sonde, "main;a 100\nmain;b 1000\n", "before")
    saved(sonde, "main;b 1000\nmain;c 7\nmain;a 900\n", "after")
    assert sonde.stacks("before", "after") == {("main", "a"): 1000, ("main", "b"): 2000,
                                               ("main", "c"): 7}
    assert '"name":"a"' in sonde.run("diff", "--format", "json", "before", "after").stdout


@pytest.mark.parametrize("kind", ["folded", "pprof", "perf-script"])
def test_our_own_exports_come_back_whole(sonde, kind):
    original = tangle(sonde.dir / "p.sonde")
    sonde.run("export", "-f", kind, "-o", "out", original)
    assert sonde.stacks("out") == sonde.stacks(original)
    ours, again = sonde.report(original), sonde.report("out")
    assert again["quality"]["complete_stacks"] < 1
    if kind != "folded":  # which has no unit, and so no blocked time
        assert again["quality"]["complete_stacks"] == ours["quality"]["complete_stacks"]
        assert again["quality"]["samples"] == ours["quality"]["samples"]
        for filters in ["--thread", "101"], ["--no-inlines"], ["--module", "libm"]:
            assert sonde.stacks(*filters, "out") == sonde.stacks(*filters, original)
        assert sonde.rows("out")["idle"]["blocked"] == sonde.rows(original)["idle"]["blocked"] > 0
    sonde.run("export", "-f", kind, "-o", "out", hostile(original))
    assert list(sonde.stacks("out").values()) == [MS] * len(HOSTILE)


@pytest.fixture(scope="module")
def recordings(module_sonde):
    """With call chains and without, of a program whose name has a space and ends in a number."""
    program = module_sonde.compile("two_calls.c", *FRAME_POINTERS, output="run 7")
    # With --show-round-events perf does not sort, and cannot name a program that has changed CPUs.
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cpus)])
    try:
        return {kind: perf_record(module_sonde, *flags, "--sample-cpu", "--", program, output=kind)
                for kind, flags in (("chains", ["-g"]), ("flat", []))}
    finally:
        os.sched_setaffinity(0, cpus)


@pytest.mark.parametrize("kind", ["chains", "flat"])
@pytest.mark.parametrize("options", [
    [], ["--header", "--ns", "-F", "+pid,+misc"],
    ["--show-mmap-events", "--show-task-events", "--show-round-events"],
    ["-F", "comm,tid,time,period,event,ip,sym"], ["-F", "comm,pid,tid,cpu,time,ip,sym,dso"],
    ["-F", "comm,tid,period,event,ip,sym"],
], ids=" ".join)
def test_perf_script_text_has_perf_reports_samples(sonde, recordings, kind, options):
    text = sonde.command("perf", "script", "-f", "-i", recordings[kind], *options).stdout
    assert not sonde.run("report", saved(sonde, text)).stderr
    ours, (theirs,) = self_costs(sonde, "input"), perf_report(sonde, recordings[kind]).values()
    fields = 1 if "ip,sym,dso" in "".join(options) else 2  # without periods, each weighs 1
    for found, expected in (whole(ours), whole(theirs)), (ours["fn1"], theirs["fn1"]):
        assert found[:fields] == expected[:fields]
    assert "run 7" in sonde.rows("--by", "thread", "input")
    if kind == "chains":
        assert sonde.stacks("input").share("main", "fn2", "fn1") > 0.5


SCRIPT = """\
cc1 12/14 [003] 100.000001: 250000 cpu-clock:uH:
\t            1149 dot+0x9
  /src/a.h:7 (inlined)
\t            1149 ns::solve(int, void (*)(int))+0x9 (/tmp/sim (deleted))
  /src/a.c:41
\t            7f10 [unknown] (/lib/libc.so.6)
  libc.so.6[7f10]

     kworker/0:1     9 [000] 100.5:  sched:sched_switch: prev_comm=kworker/0:1 prev_pid=9
"""


def test_perf_script_text_keeps_inlining_lines_and_events_apart(sonde):
    assert sonde.stacks(saved(sonde, SCRIPT)) == {
        ("[libc.so.6+0x7f10]", "ns::solve(int, void (*)(int))", "dot"): 250000}
    row = sonde.report("--by", "line", "--no-inlines", "input")["rows"][0]
    assert (row["module"], row["file"], row["line"]) == ("sim (deleted)", "/src/a.c", 41)
    assert sonde.report("--event", "sched:sched_switch", "input")["quality"]["samples"] == 1


@pytest.mark.parametrize("text", [
    SCRIPT.replace("\n", "\r\n"), "\ufeff" + SCRIPT, SCRIPT.expandtabs(),
    "\ufeff" + SCRIPT.replace("\n", " \n"), "$ perf script\n" + SCRIPT,
], ids=range(5))
def test_perf_script_text_reads_alike_however_it_was_saved(sonde, text):
    assert sonde.stacks(saved(sonde, text.replace("1149 dot", "1149 JS: dot"))) == {
        ("[libc.so.6+0x7f10]", "ns::solve(int, void (*)(int))", "JS: dot"): 250000}


def test_a_folder_without_our_files_stands_for_perfsuites(sonde):
    (sonde.dir / "runs").mkdir()
    for name in "runs/a.xml", "runs/b.xml":
        saved(sonde, MAPPED, name)
    assert sonde.report("runs")["quality"]["samples"] == 200
    Synthetic().add("main", 3).write(sonde.dir / "runs" / "a.sonde")
    assert sonde.report("runs")["quality"]["samples"] == 3


def test_text_from_other_projects_is_read(sonde):
    script = shutil.copyfile(public_data("gprof2dot/issue28.perf"), sonde.dir / "script")
    periods = [int(period) for period in re.findall(r"(\d+) cycles:ppp:", script.read_text())]
    assert whole(self_costs(sonde, script)) == (len(periods), sum(periods))
    folded = shutil.copyfile(public_data("gprof2dot/keywords.collapse"), sonde.dir / "folded")
    assert sonde.rows(folded)["graph"]["total"] == 60


def test_gos_own_profiles_show_what_pprof_shows(sonde):
    sonde.source("own_profile.go")
    sonde.command(require("go"), "run", "own_profile.go")
    for path, event, unit, scale in [("cpu.pb.gz", [], "ns", 1e9), ("heap.pb.gz", [], "B", 1),
                                     ("heap.pb.gz", ["alloc_space"], "B", 1)]:
        text = sonde.command("go", "tool", "pprof", "-top", "-nodefraction=0", f"-unit={unit}",
                             *(f"-sample_index={name}" for name in event), path).stdout
        theirs = {name: (int(own), int(total)) for own, total, name in re.findall(
            r"^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+%  (\S+)", text, re.M)}
        ours = sonde.rows(*(f"--event={name}" for name in event), path)
        assert "main.spin" in theirs
        assert {name: (round(row["self"] * scale), round(row["total"] * scale))
                for name, row in ours.items()} == theirs


def test_a_pprof_without_names_gets_them_from_the_same_build_only(sonde):
    program = sonde.compile("two_calls.c", "-pie", "-fpie")
    address = int(re.search(r"(\w+) t fn1", sonde.command("nm", program).stdout)[1], 16)
    build_id = re.search(r"Build ID: (\w+)", sonde.command("readelf", "-n", program).stdout)[1]
    assert sonde.stacks(saved(sonde, bare_pprof(program, build_id, address))) == {("fn1",): 3 * MS}
    for other in "ab" * 20, "":
        assert "fn1" not in sonde.rows(saved(sonde, bare_pprof(program, other, address)))
    negative = saved(sonde, bare_pprof(program, "", address, 2 ** 64 - 1))
    assert "negative values" in sonde.run("report", negative, status=1).stderr


@pytest.mark.parametrize("head", ["{} 10 1.5: 7 cycles:", "{:>16}      10 [001] 1.5: 7 cycles:",
                                  "{}    10          7 cycles:", "{}    10 cycles:"])
def test_a_thread_of_perf_script_text_can_have_any_name(sonde, head):
    threads = ["a: b", "v 1.5: x", "a 1 b:", "worker 1", "[001]", "12", "cafe", "a/b", "U"]
    if "1.5" in head:
        threads += ["# 1", "#", "a 1 2.5:"]
    else:
        threads.remove("v 1.5: x")
    text = "".join(f"{head.format(name)}\n\t1100 leaf (/x/demo)\n\n" for name in threads)
    assert set(sonde.rows("--by", "thread", saved(sonde, text))) == set(threads)
    assert sonde.stacks("input") == {("leaf",): len(threads) * (7 if " 7 " in head else 1)}


def test_the_frames_of_perf_script_text_need_no_indentation(sonde):
    text = "demo 10 cycles:\n1100 JS: f (/x/demo)\n7f1200 main (/x/demo)\n\n"
    assert sonde.stacks(saved(sonde, text)) == {("main", "JS: f"): 1}


def test_gzipped_and_piped_perf_script_text_reads_as_the_plain_text_does(sonde):
    samples = [f"demo 10 1.{number:06}: cycles:\n" + "\t11 f (/x)\n" * (number % 9) + "\t12 main\n"
               for number in range(40000)]
    text = "".join(samples) + "\nKilled\n"
    plain = sonde.run("export", "-f", "folded", saved(sonde, text))
    packed = gzip.compress(text[:999].encode()) + gzip.compress(text[999:].encode(), 1)
    streamed = sonde.run("export", "-f", "folded", saved(sonde, packed))
    assert (streamed.stdout, streamed.stderr) == (plain.stdout, plain.stderr)
    piped = sonde.run("export", "-f", "folded", "-", input=text)
    assert piped.stdout == plain.stdout and f"line {text.count(chr(10))}" in piped.stderr
    cut = sonde.run("export", "-f", "folded", saved(sonde, packed[:len(packed) // 2]))
    assert "cut short" in cut.stderr and len(cut.stdout.splitlines()) == 9
