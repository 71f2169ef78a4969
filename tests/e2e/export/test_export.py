"""The exports, as Debian's consumers read them. Those from elsewhere are in tests/interop."""

import gzip
import json
import os
import pty
import re
import zlib
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from export_cases import FILTERS, FORMATS, HOSTILE, arcs, costs, hostile, tangle
from foreign_files import PerfData
from harness import require
from synthetic import BLOCKED, MS, Frame, Synthetic

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def profile(sonde):
    return tangle(sonde.dir / "tangle.sonde")


def export(sonde, kind, *arguments):
    sonde.run("export", "-f", kind, "-o", f"out.{kind}", *arguments)
    return sonde.dir / f"out.{kind}"


def pprof(sonde, path, *options):
    return sonde.command(require("go"), "tool", "pprof", "-nodefraction=0", *options, path).stdout


def pprof_costs(sonde, path, *options):
    rows = re.findall(r"^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+%  (.*?)(?: \([-a-z]*inline\))?$",
                      pprof(sonde, path, "-top", "-unit=ns", *options), re.M)
    return {name: (int(own), int(total)) for own, total, name in rows}


def callgrind_costs(sonde, path, inclusive):
    done = sonde.command(require("callgrind_annotate"), "--auto=no", "--threshold=100",
                         "--show=nanoseconds", f"--inclusive={inclusive}", path)
    assert not done.stderr
    rows = re.findall(r"^ *([\d,]+) \( *[\d.]+%\)  .*?:(.*) \[.*\]$", done.stdout, re.M)
    return {name: int(cost.replace(",", "")) for cost, name in rows}


def speedscope_stacks(path):
    file, stacks = json.loads(path.read_text()), Counter()
    for thread in file["profiles"]:
        assert sum(thread["weights"]) == thread["endValue"]
        for sample, weight in zip(thread["samples"], thread["weights"], strict=True):
            stacks[tuple(file["shared"]["frames"][frame]["name"] for frame in sample)] += weight
    return stacks


def firefox_stacks(path):
    file, stacks = json.loads(path.read_text()), Counter()
    for thread in file["threads"]:
        times = [time for _, time, _ in thread["samples"]["data"]]
        assert times == sorted(times)
        for row, _, _ in thread["samples"]["data"]:
            stack = ()
            while row is not None:
                row, frame = thread["stackTable"]["data"][row]
                location = thread["stringTable"][thread["frameTable"]["data"][frame][0]]
                stack = re.fullmatch(r"(.*) \(in [^)]*\)", location)[1], *stack
            stacks[stack] += round(file["meta"]["interval"] * MS)
    return stacks


def perf_script_stacks(path):
    stacks = Counter()
    for sample in path.read_text().split("\n\n")[:-1]:
        head, *frames = sample.split("\n")
        weight = re.fullmatch(r"\S.* \d+/\d+ +\[\d+\] +\d+\.\d{6}: +(\d+) cpu-clock: ", head)[1]
        names = (re.fullmatch(r"\t *\w+ (.*?)(\+0x\w+)? \([^()]*\)", line)[1] for line in frames)
        stacks[tuple(names)[::-1]] += int(weight)
    return stacks


@pytest.mark.parametrize("filters", FILTERS, ids=" ".join)
def test_pprof_shows_our_self_and_total(sonde, profile, filters):
    shown = pprof_costs(sonde, export(sonde, "pprof", *filters, profile))
    assert shown == costs(sonde.stacks(*filters, profile))


def test_pprof_has_lines_labels_and_sample_counts(sonde):
    path = export(sonde, "pprof", Synthetic(rank=0).add("main;solve:41", 3, 2 * MS).add(
        "main;solve:42", 4, tid=101, name="helper").write(sonde.dir / "p.sonde"))
    assert pprof_costs(sonde, path, "-lines")["solve /src/program.c:41"] == (6 * MS, 6 * MS)
    assert pprof_costs(sonde, path, "-tagfocus=thread=helper")["solve"] == (4 * MS, 4 * MS)
    assert pprof_costs(sonde, path, "-sample_index=samples")["solve"] == (7, 7)
    assert re.search(r"rank: Total 10\.0ms\s+10\.0ms \( *100%\): 0\n", pprof(sonde, path, "-tags"))


@pytest.mark.parametrize("functions, is_split", [(7000, False), (9000, True)])
def test_only_a_pprof_past_32_mb_has_several_gzip_members(sonde, functions, is_split):
    (sonde.dir / "long.folded").write_text(
        "".join(f"main;f{number}_{'x' * 4000} 1\n" for number in range(functions)))
    path = export(sonde, "pprof", "long.folded")
    first = zlib.decompressobj(wbits=31)
    first.decompress(path.read_bytes())
    assert bool(first.unused_data) == is_split
    assert f"of {functions} total" in pprof(sonde, path, "-top", "-sample_index=samples")


@pytest.mark.parametrize("filters", FILTERS, ids=" ".join)
def test_callgrind_annotate_shows_our_self_and_total(sonde, profile, filters):
    path = export(sonde, "callgrind", *filters, profile)
    ours = costs(sonde.stacks(*filters, profile))
    assert callgrind_costs(sonde, path, "no") == {name: ours[name][0] for name in ours
                                                  if ours[name][0]}
    assert callgrind_costs(sonde, path, "yes") == {name: ours[name][1] for name in ours}


def test_callgrind_annotate_puts_costs_on_source_lines(sonde):
    (sonde.dir / "a.c").write_text("int main() {\n\tsolve();\n\twork();\n}\n")
    profile = Synthetic().add([Frame("main", 2, file="a.c"), "solve"], 3)
    profile.add([Frame("main", 3, file="a.c")], 2).write(sonde.dir / "p.sonde")
    text = sonde.command(require("callgrind_annotate"), "--show=samples",
                         export(sonde, "callgrind", "p.sonde")).stdout
    assert re.search(r"solve\(\);\n *3 .*=> /src/program.c:solve \(3x\)\n *2 .*work\(\);", text)


def graphviz_labels(sonde, path):
    """The lines of text in each node and edge, by title."""
    done = sonde.command(require("dot"), "-Tsvg", path)
    assert "Warning" not in done.stderr
    return {part.find(SVG + "title").text: [text.text for text in part.iter(SVG + "text")]
            for part in ElementTree.fromstring(done.stdout).iter(SVG + "g")
            if part.get("class") in ("node", "edge")}


@pytest.mark.parametrize("filters", FILTERS[:3], ids=" ".join)
def test_graphviz_draws_our_functions_and_arcs(sonde, profile, filters):
    stacks = sonde.stacks(*filters, profile)
    labels = graphviz_labels(sonde, export(sonde, "dot", "--threshold=0", *filters, profile))
    nodes = {lines[0]: tuple(round(float(line.split()[1]) * 1000) for line in lines[-2:])
             for title, lines in labels.items() if "->" not in title}
    edges = {tuple(labels[end][0] for end in title.split("->")): lines[0].strip()
             for title, lines in labels.items() if "->" in title}
    assert nodes == costs(stacks, MS)
    assert edges == {arc: f"{100 * (weight / stacks.total):.2f}%"
                     for arc, weight in arcs(stacks).items()}


def test_a_drawing_leaves_out_small_functions_and_says_so(sonde):
    Synthetic().add("main;big", 999).add("main;small").write(sonde.dir / "p.sonde")
    text = export(sonde, "dot", "p.sonde").read_text()
    assert "big" in text and "small" not in text and "under 0.5% are left out" in text


def flamegraph_titles(sonde, profile):
    if not FLAMEGRAPH.exists():
        pytest.skip("flamegraph.pl is not installed (libdevel-nytprof-perl)")
    done = sonde.command("perl", FLAMEGRAPH, "--minwidth=0", export(sonde, "folded", profile))
    assert not done.stderr
    return [title.text for title in ElementTree.fromstring(done.stdout).iter(SVG + "title")]


def test_flamegraph_pl_shows_our_totals(sonde, profile):
    titles, ours = flamegraph_titles(sonde, profile), costs(sonde.stacks(profile))
    for name in "main", "exp", "[blocked: futex]":
        assert any(title.startswith(f"{name} ({ours[name][1]:,} ") for title in titles)


@pytest.mark.parametrize("filters", FILTERS, ids=" ".join)
@pytest.mark.parametrize("kind, read", [("speedscope", speedscope_stacks),
                                        ("firefox", firefox_stacks),
                                        ("perf-script", perf_script_stacks)])
def test_per_sample_exports_hold_our_stacks(sonde, profile, filters, kind, read):
    assert read(export(sonde, kind, *filters, profile)) == sonde.stacks(*filters, profile)


def test_speedscope_keeps_the_order_of_time_and_joins_equal_neighbours(sonde):
    Synthetic().add("b", 2).add("a", 3).add("b").write(sonde.dir / "p.sonde")
    thread, = json.loads(export(sonde, "speedscope", "p.sonde").read_text())["profiles"]
    assert (thread["samples"], thread["weights"]) == ([[1], [0], [1]], [2 * MS, 3 * MS, MS])


def test_firefox_spreads_a_wait_over_its_time_and_loses_no_small_weights(sonde):
    profile = Synthetic().add("wait", weight=5 * MS, state=BLOCKED).add("work", 40, MS // 4)
    path = export(sonde, "firefox", profile.write(sonde.dir / "p.sonde"))
    assert firefox_stacks(path) == {("wait", "[blocked]"): 5 * MS, ("work",): 10 * MS}
    rows = json.loads(path.read_text())["threads"][0]["samples"]["data"]
    assert [time for _, time, _ in rows[:5]] == [1, 2, 3, 4, 5]


def test_opreport_text_has_its_layout(sonde):
    profile = Synthetic().add("main;solve", 60).add("main;solve;exp@libm.so", 10, 3 * MS)
    text = export(sonde, "oprofile", profile.write(sonde.dir / "p.sonde")).read_text()
    assert text.split("-" * 79 + "\n")[1] == (
        "  90       100.000  program                  main\n"
        "60       66.6667  program                  solve\n"
        "  60       66.6667  program                  solve [self]\n"
        "  30       33.3333  libm.so                  exp\n")


def test_gprof_arcs_carry_the_time_that_was_sampled_on_them(sonde):
    profile = Synthetic().add("main;a;shared", 9).add("main;b;shared;leaf")
    text = export(sonde, "gprof", profile.write(sonde.dir / "p.sonde")).read_text()
    block, = (block for block in text.split("-" * 47) if re.search(r"^\[.* shared ", block, re.M))
    assert [line.split()[:4] for line in block.strip().splitlines()] == [
        ["0.000000", "0.001000", "1/10", "b"], ["0.009000", "0.000000", "9/10", "a"],
        ["[2]", "100.0", "0.009000", "0.001000"], ["0.001000", "0.000000", "1/1", "leaf"]]


@pytest.mark.parametrize("kind", FORMATS)
def test_hostile_names_leave_only_printable_text(sonde, kind):
    data = export(sonde, kind, hostile(sonde.dir / "p.sonde")).read_bytes()
    if kind == "pprof":
        data = sonde.command(require("go"), "tool", "pprof", "-raw", "out.pprof").stdout.encode()
    text = data.decode().replace("\n\f\n", "\n")
    assert not re.search("[\0-\b\v-\x1f\x7f-\x9f\u2028]", text) and "\nline" not in text
    assert "na\u00efve" in text and re.search(r"latin\\+xe9", text)


def test_hostile_names_stay_one_function_each(sonde):
    profile = hostile(sonde.dir / "p.sonde")
    weights = [MS] * len(HOSTILE)
    for kind, read in (("speedscope", speedscope_stacks), ("firefox", firefox_stacks),
                       ("perf-script", perf_script_stacks)):
        stacks = read(export(sonde, kind, profile))
        assert [weight for stack, weight in stacks.items() if len(stack) == 2] == weights
    shown = pprof_costs(sonde, export(sonde, "pprof", profile))
    assert [own for own, _ in shown.values() if own] == weights
    shown = callgrind_costs(sonde, export(sonde, "callgrind", profile), "no")
    assert list(shown.values()) == weights
    assert len(flamegraph_titles(sonde, profile)) == len(HOSTILE) + 2
    names = {lines[0] for lines in graphviz_labels(sonde, export(sonde, "dot", profile)).values()}
    assert {"</script><b>", 'quo"te', "back\\slash\\", "\\N&lt;", "new\\x0aline"} <= names


@pytest.mark.parametrize("kind", FORMATS)
def test_empty_deep_and_untimed_profiles_are_exported(sonde, kind):
    Synthetic().write(sonde.dir / "empty.sonde")
    Synthetic().add([f"f{depth % 5000}" for depth in range(6000)]).write(sonde.dir / "deep.sonde")
    Synthetic().add("main;miss", 3, event="cache-misses").write(sonde.dir / "misses.sonde")
    export(sonde, kind, "empty.sonde")
    export(sonde, kind, "--hide=.", "misses.sonde")
    for name, function in ("deep.sonde", b"f4999"), ("misses.sonde", b"miss"):
        data = export(sonde, kind, name).read_bytes()
        assert function in (gzip.decompress(data) if kind == "pprof" else data)


def test_totals_without_a_timeline_are_laid_end_to_end_or_refused(sonde):
    path = Synthetic(timeline=False).add("main;a", 5).add("main;b", 2).write(sonde.dir / "p.sonde")
    assert speedscope_stacks(export(sonde, "speedscope", path)) == sonde.stacks(path)
    assert firefox_stacks(export(sonde, "firefox", path)) == sonde.stacks(path)
    assert "has no timeline" in sonde.run("export", "-f", "firefox", path).stderr
    earlier = export(sonde, "folded", path)
    done = sonde.run("export", "-f", "perf-script", "-o", earlier, path, status=1)
    assert "has only totals" in done.stderr and earlier.read_text().startswith("main;a ")


def test_an_export_of_nothing_says_why(sonde):
    sonde.run("stat", "-e", "task-clock", "-o", "counts.sonde", "--", "true")
    assert "holds counts and no samples" in sonde.run("export", "-f", "folded", "counts.sonde",
                                                      status=1).stderr
    empty = Synthetic().write(sonde.dir / "empty.sonde")
    assert "has no samples" in sonde.run("export", "-f", "folded", empty).stderr


@pytest.mark.parametrize("text, command", [
    ("main;solve 3\n", "export -f folded --hide solve -o own.c own.c"),
    ("main;solve 3\n", "view -o own.c ./own.c"),
    ("1000 10 f\n", "export -f folded --map own.c -o own.c tangle.sonde"),
    ("int main() {}\n", "view --source-path /src=. -o own.c lines.sonde"),
    ("twice = 2 * task-clock\n", "stat --metrics own.c -f csv -o own.c -- true"),
    ("\x7fELF", "export -f folded -o own.c tangle.sonde")])
def test_no_output_replaces_an_input_or_a_program(sonde, profile, text, command):
    Synthetic().add([Frame("main", 1, file="/src/own.c")], 5).write(sonde.dir / "lines.sonde")
    (sonde.dir / "own.c").write_text(text)
    done = sonde.run(*command.split(), status=125 if command.startswith("stat") else 2)
    assert "choose another name" in done.stderr and (sonde.dir / "own.c").read_text() == text


def test_an_export_replaces_no_recording_and_garbles_no_terminal(sonde, profile):
    before = profile.read_bytes()
    done = sonde.run("export", "-f", "pprof", "-o", profile, status=2)
    assert "would replace a recording" in done.stderr and profile.read_bytes() == before
    (sonde.dir / "perf.data").write_bytes(PerfData().pipe())
    assert "a recording" in sonde.run("export", "-f", "dot", "-o", "perf.data", status=2).stderr
    master, slave = pty.openpty()
    assert "-o" in sonde.run("export", "-f", "pprof", profile, stdout=slave, status=2).stderr
    os.close(master)
    os.close(slave)
