"""What text leaves out or folds so that it can be read at once, and what it must keep."""

import re

import pytest

from pages import contents
from perfsuite_files import COUNTS, MAPPED
from synthetic import GAP, Frame, Synthetic

START = "_start;__libc_start_main@libc.so.6;__libc_start_call_main@libc.so.6"
THREAD = "clone3@libc.so.6;start_thread@libc.so.6"
FFTW = "libfftw3.so.3"


def write(sonde, *stacks, name="p.sonde"):
    profile = Synthetic()
    for stack, count in stacks:
        profile.add(stack, count)
    return profile.write(sonde.dir / name).name


def text(sonde, *arguments, columns=160):
    return sonde.run(*arguments, env={"COLUMNS": str(columns)}).stdout


def names(report):
    """The column of functions, with its indentation."""
    lines = report.split("\nQuality")[0].splitlines()
    head = next(at for at, line in enumerate(lines) if "  Function" in line)
    column = re.search(r"Function( +(?=\w))?", lines[head])
    return [line[column.start():column.end() if column[1] else None].rstrip()
            for line in lines[head + 1:]
            if re.match(r" *(-|[\d.<]+%) ", line)]


def stripped(name, module=FFTW):
    if isinstance(name, int):
        return Frame(f"[{module}+{name:#x}]", 0, module=module, file="", declared=0, unnamed=True)
    return Frame(name, 0, module=module, file="", declared=0)


@pytest.mark.parametrize("entry", [
    START, THREAD, "runtime.goexit;runtime.main",
    f"{THREAD};ThreadJavaMain@libjli.so;JavaMain@libjli.so",
    [*START.split(";"), "main", Frame("std::rt::lang_start"), Frame("call", file="/rustc/1/f.rs")],
    [*START.split(";"), Frame("_find_and_load", module="<frozen importlib._bootstrap>")]])
def test_start_up_code_has_no_rows(sonde, entry):
    entry = entry.split(";") if isinstance(entry, str) else entry
    write(sonde, ([*entry, "work", "a"], 60), ([*entry, "work", "b"], 40))
    assert names(text(sonde, "report")) == ["a", "b", "work"]
    assert names(text(sonde, "report", "--tree")) == ["work", "> a", "> b"]
    assert names(text(sonde, "report", "--bottom-up")) == ["a", "< work", "b", "< work"]
    assert len(sonde.rows()) == len(entry) + 3
    for option in ["--native"], ["--threshold", "0"]:
        assert len(names(text(sonde, "report", *option))) == len(entry) + 3


def test_main_and_start_up_code_with_time_of_its_own_stay(sonde):
    write(sonde, (f"{START};main;qsort@libc.so.6;compare", 90), (START, 10))
    assert names(text(sonde, "report")) == ["compare", "__libc_start_call_main", "main", "qsort"]


def test_unnamed_code_counts_for_the_entry_point(sonde):
    entry = ["main", stripped("fftw_execute")]
    write(sonde, ([*entry, stripped(16), stripped(32)], 50), ([*entry, stripped(48)], 20),
          ([*entry, stripped(16), "callback"], 10), (["main", stripped(64), stripped(80)], 20))
    folded, native = text(sonde, "report"), text(sonde, "report", "--native")
    assert names(folded) == ["fftw_execute [+unnamed]", f"[{FFTW}+0x40] [+unnamed]", "callback",
                             "main"]
    assert re.search(r"70.0% +70 ms +80.0% +fftw_execute", folded)
    assert f"[{FFTW}+0x20]" in native and "+unnamed" not in native
    assert folded.split("\nQuality")[1] == native.split("\nQuality")[1]
    assert "10.0% named" in folded
    assert sonde.rows()["fftw_execute"]["self"] == 0


def test_a_gap_in_unnamed_code_is_folded_with_it(sonde):
    write(sonde, (["main", stripped("fftw_execute"), GAP, stripped(16)], 7),
          ([stripped(16, "sim"), GAP, stripped(32, "sim")], 3))
    rows = text(sonde, "report", "--threshold", "0")
    assert names(rows) == ["fftw_execute [+unnamed]", "[sim+0x20]", "main", "[caller unknown]",
                           "[sim+0x10]"]
    assert re.search(r"30.0% +\[caller unknown\]", rows)
    assert text(sonde, "report", "--tree", "--threshold", "0").count("[caller unknown]") == 1


def test_a_program_without_names_keeps_its_addresses(sonde):
    write(sonde, ([*START.split(";"), stripped(16, "sim"), stripped(32, "sim")], 9))
    assert names(text(sonde, "report")) == ["[sim+0x20]", "[sim+0x10]"]


@pytest.mark.parametrize("name, kept", [
    ("LAMMPS_NS::NPairHalfBinAtomonlyNewton::build(LAMMPS_NS::NeighList*)",
     "NPairHalfBinAtomonlyNewton::build"),
    ("some::rather::long::path::of::scopes::in::here::Vector::operator()(int, long) const",
     "Vector::operator()"),
    ("<core::ops::range::Range<T> as core::iter::range::RangeIteratorImpl>::spec_next",
     "Range<T>::spec_next"),
    ("org.apache.lucene.codecs.lucene90.blocktree.SegmentTermsEnum.seekExact",
     "SegmentTermsEnum.seekExact"),
    ("[_multiarray_umath.cpython-311-x86_64-linux-gnu.and.some.more.so+0x1a69f0]", "+0x1a69f0]")])
def test_a_name_keeps_its_class_before_statistics_their_columns(sonde, name, kept):
    for rank in range(2):
        Synthetic(rank=rank).add(["main", Frame(name)], 100 + rank).write(
            sonde.dir / f"{rank}.sonde")
    for columns in 70, 80, 100, 160:
        report = text(sonde, "report", ".", columns=columns)
        assert kept in report and max(map(len, report.splitlines())) <= columns
        assert "Mean" in report.split("Self")[1]  # as a column, or named as left out


def test_a_chain_without_a_branch_is_one_row(sonde):
    write(sonde, ("main;a;b;c;left", 60), ("main;a;b;c;right;leaf", 40))
    assert names(text(sonde, "report", "--tree")) == [
        "main > a > b", "> c", "  > left", "  > right", "    > leaf"]
    assert names(text(sonde, "report", "--bottom-up"))[:3] == ["left", "< c", "  < b < a < main"]
    assert len(names(text(sonde, "report", "--tree", "--native"))) == 7
    assert len(sonde.report("--tree")["rows"]) == 7


def test_self_time_ends_a_chain(sonde):
    write(sonde, ("main;a;b;c;d;e", 90), ("main;a;b", 10))
    assert names(text(sonde, "report", "--tree")) == ["main > a", "> b", "  > c > d", "    > e"]


def test_a_long_chain_keeps_its_start(sonde):
    write(sonde, ([Frame(f"ns::Class{i}::operator>(int, long)") for i in range(40)], 9))
    for columns in 40, 60, 80:
        report = text(sonde, "report", "--tree", columns=columns)
        assert "\1" not in report and all(len(name) < columns for name in names(report))
    assert re.fullmatch(r"(ns::)?Class0::operator> > (ns::)?Class1::.* > \.\.\.", names(report)[0])


def test_rows_by_thread_show_the_rank(sonde):
    Synthetic(rank=7).add("main", tid=123).write(sonde.dir / "p.sonde")
    assert re.search(r"Thread +Rank +TID +PID\n.* 7 +123 ", text(sonde, "report", "--by", "thread"))
    write(sonde, ("main", 1))
    assert "Rank" not in text(sonde, "report", "--by", "thread")


@pytest.fixture
def grid(sonde):
    (sonde.dir / "grid.c").write_text("".join(f"line {i + 1}\n" for i in range(20)))
    outer, inner = (Frame(name, line, file=str(sonde.dir / "grid.c"), declared=line - 1)
                    for name, line in (("run", 5), ("V::operator<", 15)))
    (sonde.dir / "run").mkdir()
    write(sonde, (["main", outer, inner], 70), (["main", outer], 30), name="run/p.sonde")


def test_annotate_takes_the_hottest_function(sonde, grid):
    for words in ["run/"], ["run"], ["run/p.sonde"]:
        assert "Function  V::operator<, in" in text(sonde, "annotate", *words)
    assert "Function  run, in" in text(sonde, "annotate", "run", "run")
    (sonde.dir / "p.sonde").write_bytes((sonde.dir / "run/p.sonde").read_bytes())
    assert "Function  V::operator<, in" in text(sonde, "annotate")
    assert "Function  run, in" in text(sonde, "annotate", "run")


def test_annotate_takes_a_source_file(sonde, grid):
    for name in "grid.c", "./grid.c", "moved/grid.c", sonde.dir / "grid.c":
        assert re.findall(r"(\S+)% +(\S+)% +\d+ +(line \d+)", text(sonde, "annotate", name, "run")
                          ) == [("30.0", "100.0", "line 5"), ("70.0", "70.0", "line 15")]
    assert "--by file" in sonde.run("annotate", "rid.c", "run", status=1).stderr
    assert "needs a function" in sonde.run("annotate", "-d", "grid.c", "run", status=2).stderr


def test_psprocess_writes_the_page(sonde):
    (sonde.dir / "in.xml").write_text(MAPPED)
    (sonde.dir / "counts.xml").write_text(COUNTS)
    sonde.command("psprocess", "--html", "-o", "ps.html", "in.xml")
    sonde.run("view", "-o", "view.html", "in.xml")
    assert contents(sonde.dir / "ps.html") == contents(sonde.dir / "view.html")
    assert "holds counts" in sonde.command("psprocess", "--html", "counts.xml", status=1).stderr
    assert "either" in sonde.command("psprocess", "--html", "-x", "in.xml", status=2).stderr
