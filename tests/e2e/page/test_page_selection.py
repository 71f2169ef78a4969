"""The figures of Sonde's analyses follow the page's selection, and agree with a filtered report."""

import json
import re

import pytest

from loop_profiles import every_instruction
from page_cases import job
from synthetic import (BY_FRAME_POINTER, CUT_NO_TABLES, KERNEL, MS, NOT_SAMPLED, SYSTEM, Frame,
                       Synthetic)

pytest.importorskip("browser", reason="python3-selenium is not installed")

FILE, MUTEX = 2, 6
SHARE = r"([\d.]+)%"
RANGE = "0.301-0.701"
# A state of the page, and the same as options.
SELECTIONS = [({"time": RANGE}, ["--time", RANGE]), ({"threads": "1"}, ["--thread", "101"]),
              ({"time": RANGE, "threads": "0"}, ["--time", RANGE, "--thread", "100"])]


def percent(share, decimals=1):
    return "100%" if share == 1 else f"{100 * share:.{decimals}f}%" if share else "0%"


def milliseconds(seconds):
    return f"{1000 * seconds:.0f} ms" if seconds else ""


def rows(page, selector):
    return page.script("return [...document.querySelectorAll(arguments[0])]"
                       ".map((row) => [...row.children].map((cell) => cell.textContent))", selector)


@pytest.mark.parametrize("state, options", SELECTIONS)
def test_the_parts_of_the_summary(view, sonde, state, options):
    profile = (Synthetic().add("main;solve", 400)
               .add("main;save", 200, state=SYSTEM, syscall="write")
               .add("main;MPI_Wait@libmpi.so", 400).add("helper", 600, tid=101)
               .add([], 200, state=KERNEL, tid=101))
    page = view(profile, **state)
    parts = json.loads(sonde.run("summary", "-f", "json", *options, "0.sonde").stdout)["parts"]
    shown = re.findall(r"\d+%", page.text("#summary summary > .faint"))
    assert shown == [percent(time / sum(parts.values()), 0) for time in parts.values() if time]
    assert page.seen("#summary strong + .whole-run") == [""]


def test_the_summary_of_a_rank(view, sonde):
    ranks = [Synthetic(rank=rank, size=2).add("main;solve", 90 - 50 * rank)
             .add("main;MPI_Wait@libmpi.so", 10 + 50 * rank) for rank in range(2)]
    page = view(job(sonde, *ranks), view="ranks")
    assert page.text("#summary summary > .faint") == "65% computing · 35% in MPI"
    page.point(".heat-row:not(.head) canvas", 0.75, 5).click().perform()
    assert page.text("#summary summary > .faint") == "40% computing · 60% in MPI"


@pytest.mark.parametrize("state, options", SELECTIONS)
def test_quality(view, sonde, state, options):
    """The inferred stack and the sound one share a line, and so a leaf."""
    unnamed = Frame("[libz.so+0x10]", 0, module="libz.so", file="", declared=0, unnamed=True)
    profile = Synthetic(lost=3)
    for tid, count in (100, 70), (101, 45):
        for _ in range(2):
            (profile.add("main;solve", 90, tid=tid).add("lost", count, end=CUT_NO_TABLES, tid=tid)
             .add(["main", Frame("solve", origin=BY_FRAME_POINTER)], count + 7, tid=tid)
             .add(["main", unnamed], 33, tid=tid).add([], 60, state=KERNEL, tid=tid)
             .add(["main", Frame("bare", 0, module="libm.so", file="")], 21, tid=tid)
             .add([], 50, state=NOT_SAMPLED, tid=tid))
    page = view(profile, view="quality", **state)
    quality = sonde.report(*options, "0.sonde")["quality"]
    assert quality["named"] != sonde.report("0.sonde")["quality"]["named"]
    tiles = {title: rest for title, *rest in page.cells(".tile")}
    assert {title: figure for title, (figure, *_) in tiles.items()} == {
        "Samples": str(quality["samples"]), "With a stack": percent(quality["with_stack"]),
        "Complete stacks": percent(quality["complete_stacks"]), "Named": percent(quality["named"]),
        "With a line": percent(quality["with_line"])}
    assert tiles["Complete stacks"][1].startswith(percent(quality["inferred_stacks"]))
    assert {text: share for share, text, *_ in page.cells("#quality-view .note")} == {
        note["text"]: percent(note["share"]) for note in quality["notes"]}
    assert milliseconds(quality["sampled_seconds"]) in page.cells("#quality-view .facts")[0]
    assert page.seen(".tile .whole-run") == [""]


@pytest.mark.parametrize("state, options", SELECTIONS)
def test_waits(view, sonde, state, options):
    """One line reads another file in each thread, and two in the first."""
    profile = Synthetic()
    for tid, files in (100, "ab"), (101, "cc"):
        (profile.add("main;work", 100, tid=tid)
         .wait("main;load", "read", 350 * MS, FILE, f"/{files[0]}", tid=tid)
         .wait("main;take", "futex", (tid + 30) * MS, MUTEX, f"lock{tid}", tid=tid)
         .wait("main;load", "read", 250 * MS, FILE, f"/{files[1]}", tid=tid))
    page = view(profile, view="waits", **state)
    report = sonde.report(*options, "0.sonde")
    assert report["wait_sites"] != sonde.report("0.sonde")["wait_sites"]
    for table, key in enumerate(["wait_sites", "io"], 1):
        shown = rows(page, f"#waits-view table:nth-of-type({table}) tr:has(td)")
        assert [row[0] for row in shown] == [milliseconds(site["blocked"]) for site in report[key]]
        assert all((site["object"] or "[") in row[4] for row, site in zip(shown, report[key]))
    assert page.seen("#waits-view th:has(.whole-run)")[:2] == ["Waits", "Longest"]


def test_a_cut_among_very_many_files_keeps_its_time(view):
    profile = Synthetic().add("main;work", 100)
    for number in range(1100):
        profile.wait("main;load", "read", MS, FILE, f"/{number}")
    page = view(profile, view="waits", time=RANGE)
    assert [(row[0], row[4]) for row in rows(page, "#waits-view tr:has(td)")] == [
        ("400 ms", "[unidentified]")] * 2


def test_loop_marks(view, sonde):
    """A line has both vector and other code, so the line's time alone would not do."""
    profile = every_instruction(sonde, sonde.compile("loops.c", "-O3"), "scale")
    profile.samples = [(*sample[:6], profile.start + at * MS, 1)
                       for at, sample in enumerate(profile.samples)]
    page = view(profile)
    page.click("#function-rows .row", "scale")
    chosen, whole = page.state["function"], page.cells(".loop-mark")
    span = f"0.005-{len(profile.samples) * 3 // 4 / 1000}"
    marks = view("0.sonde", function=chosen, time=span).cells(".loop-mark")
    listing = sonde.run("annotate", "--time", span, "scale", "0.sonde").stdout
    assert marks != whole and "vector" in marks[-1][0]
    for (mark,), listed in zip(marks, re.findall(r"\[(loop .*)\]", listing), strict=True):
        assert re.split(SHARE, mark)[::2] == re.split(SHARE, listed)[::2]
        for ours, theirs in zip(re.findall(SHARE, mark), re.findall(SHARE, listed)):
            # C rounds a half to even, and JavaScript up.
            assert float(ours) == pytest.approx(float(theirs), abs=0.11 if "." in ours else 1)


def test_a_loop_counts_its_callees_and_a_recursion_once(view):
    loop = Frame("walk", 12, in_scalar_loop=True)
    profile = (Synthetic().add(["main", loop], 300).add(["main", loop, loop], 100)
               .add(["main", loop, "visit"], 100).add("main;walk:20", 300))
    page = view(profile, time=RANGE)
    assert page.cells(".loop-mark") == [["loop 12: 25.0% self, 50.0% total; 100% scalar"]]


def test_the_heat_map_where_threads_share_a_track(view, sonde):
    ranks = [Synthetic(rank=rank, size=2) for rank in range(2)]
    for rank, profile in enumerate(ranks):
        for tid in range(100, 700):
            profile.add("main;early", 1, tid=tid).add("main;late", 1 + rank * 2, tid=tid)
    page = view(job(sonde, *ranks), view="ranks", time="0.002-0.004")
    assert "other threads" in page.script("return document.body.textContent")
    assert [[row[0], *row[-4:]] for row in page.cells(".heat-row:not(.head)")] == [
        ["late", "600 ms", "900 ms", "1.20 s", "1"]]
    assert "in the selection" in page.text("#ranks-status")
