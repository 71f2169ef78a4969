"""speedscope's schema, the Firefox Profiler's loader and gprof2dot read our exports."""

import contextlib
import json
import re
import tempfile
import time
from pathlib import Path

import pytest
from export_cases import FILTERS, HOSTILE, arcs, costs, hostile, tangle
from synthetic import MS, Frame, Synthetic

VALIDATE = """
const Ajv = require("ajv");
const schema = require("speedscope/dist/release/file-format-schema.json");
const validate = new Ajv({strict: false}).compile(schema);
validate(JSON.parse(require("fs").readFileSync(process.argv[1], "utf8")));
console.log(JSON.stringify(validate.errors));
"""


def export(sonde, kind, *arguments):
    sonde.run("export", "-f", kind, "-o", kind, *arguments)
    return sonde.dir / kind


def schema_errors(sonde, path):
    return json.loads(sonde.command("node", "-e", VALIDATE, path).stdout)


@pytest.mark.parametrize("make", [tangle, hostile])
def test_speedscopes_schema_accepts_the_export(sonde, make):
    path = export(sonde, "speedscope", make(sonde.dir / "p.sonde"))
    assert schema_errors(sonde, path) is None
    path.write_text(path.read_text().replace('"weights"', '"masses"'))
    assert schema_errors(sonde, path)


@contextlib.contextmanager
def firefox_profiler(sonde, path):
    """Gives a function that puts questions to the profiler, which asks no symbol server.

    Its server runs in the foreground, because `load` waits only half a second for one.
    """
    with tempfile.TemporaryDirectory() as sessions:  # short enough for a socket's name
        env = {"PROFILER_CLI_NO_SYMBOLICATE": "1", "PROFILER_CLI_SESSION_DIR": sessions}

        def ask(*words, status=0):
            done = sonde.command("profiler-cli", *words, "--session=test", "--json", env=env,
                                 status=status)
            return None if done.returncode else json.loads(done.stdout)

        with sonde.start("profiler-cli", "--daemon", path, "--session", "test", env=env) as server:
            try:
                deadline = time.monotonic() + 120
                # A client that comes before the server has announced itself deletes its socket.
                while not (Path(sessions) / "current.txt").exists():
                    assert server.poll() is None and time.monotonic() < deadline
                    time.sleep(0.05)
                while not ask("thread", "list", status=None):
                    assert server.poll() is None and time.monotonic() < deadline
                yield ask
            finally:
                server.kill()


def firefox_costs(ask, threads):
    found = ask("thread", "functions", "--limit=0", "--include-idle",
                "--thread", ",".join(thread["threadHandle"] for thread in threads))
    return {row["name"]: (row["selfSamples"], row["totalSamples"]) for row in found["functions"]}


def test_the_firefox_profiler_shows_our_self_and_total_on_each_thread(sonde):
    profile = tangle(sonde.dir / "p.sonde")
    with firefox_profiler(sonde, export(sonde, "firefox", profile)) as ask:
        threads = ask("thread", "list")["threads"]
        assert sorted(thread["tid"] for thread in threads) == [100, 101, 200]
        for thread in threads:
            ours = costs(sonde.stacks("--thread", thread["tid"], profile), MS)
            assert firefox_costs(ask, [thread]) == ours


def test_the_firefox_profiler_reads_our_perf_script_text(sonde):
    profile = Synthetic().add("main;fn2;fn1", 6).add("main;fn2", 3).write(sonde.dir / "p.sonde")
    with firefox_profiler(sonde, export(sonde, "perf-script", profile)) as ask:
        shown = firefox_costs(ask, ask("thread", "list")["threads"])
    assert shown == {"main": (0, 9), "fn2": (3, 9), "fn1": (6, 6)}


def test_hostile_names_stay_text_in_the_firefox_profiler(sonde):
    with firefox_profiler(sonde, export(sonde, "firefox", hostile(sonde.dir / "p.sonde"))) as ask:
        shown = firefox_costs(ask, ask("thread", "list", "--limit=0")["threads"])
    assert len(shown) == len(HOSTILE) + 1
    assert all(shown[name] == (1, 1) for name in ("</script><b>", "\\x30x1234", "new\\x0aline"))


def gprof2dot(sonde, kind, *arguments):
    """Each function's share of self time, in percent, and the arcs with their labels."""
    reader = {"gprof": "prof"}.get(kind, kind)
    done = sonde.command("gprof2dot", "-f", reader, "-n0", "-e0", export(sonde, kind, *arguments))
    assert not done.stderr
    key = r'("(?:\\.|[^"\\])*"|\w+)'
    names, shares = {}, {}
    for node, name, share in re.findall(
            rf'^\t{key} \[.* label="(?:[^\\]*\\n)??([^\\]*)\\n[\d.]+%\\n\(([\d.]+)%\)',
            done.stdout, re.M):
        names[node], shares[name] = name, float(share)
    edges = re.findall(rf'^\t{key} -> {key} \[.* label="(.*?)"', done.stdout, re.M)
    return shares, {(names[caller], names[callee]): label for caller, callee, label in edges}


def assert_gprof2dot_agrees(sonde, kind, *arguments, about=lambda name: True):
    """Compares the self shares of the functions that `about` picks, and the arcs into them."""
    stacks = sonde.stacks(*arguments)
    shares, edges = gprof2dot(sonde, kind, *arguments)
    assert {name: share for name, share in shares.items() if about(name)} == pytest.approx(
        {name: 100 * own / stacks.total for name, (own, _) in costs(stacks).items() if about(name)},
        abs=0.006)
    edges = {arc: label for arc, label in edges.items() if about(arc[1])}
    ours = {arc: weight / MS for arc, weight in arcs(stacks).items() if about(arc[1])}
    assert set(edges) == set(ours)
    if kind == "gprof":
        counts = {arc: int(re.search(r"(\d+)\u00d7", label)[1]) for arc, label in edges.items()}
        assert counts == pytest.approx(ours, abs=0.51)
    return edges


@pytest.mark.parametrize("filters", FILTERS, ids=" ".join)
@pytest.mark.parametrize("kind", ["gprof", "oprofile", "callgrind"])
def test_gprof2dot_finds_our_arcs_and_self_shares(sonde, kind, filters):
    assert_gprof2dot_agrees(sonde, kind, *filters, tangle(sonde.dir / "p.sonde"))


@pytest.mark.parametrize("kind", ["gprof", "oprofile"])
def test_gprof2dot_draws_a_recorded_chain_without_a_false_arc(sonde, kind):
    profile = sonde.record(sonde.compile("two_calls.c"), options=["-c", MS]).profile
    # Other names may stand for two functions, as clock_gettime does in libc and the vDSO.
    edges = assert_gprof2dot_agrees(sonde, kind, "--focus", "^fn[12]$", profile,
                                    about=lambda name: name in ("fn1", "fn2"))
    assert set(edges) == {("main", "fn2"), ("fn2", "fn1")}


@pytest.mark.parametrize("kind", ["gprof", "oprofile", "callgrind", "perf-script"])
def test_gprof2dot_keeps_hostile_names_apart(sonde, kind):
    reader = {"gprof": "prof", "perf-script": "perf"}.get(kind, kind)
    done = sonde.command("gprof2dot", "-f", reader, "-n0", "-e0",
                         export(sonde, kind, hostile(sonde.dir / "p.sonde")))
    assert all("truncating function name" in line for line in done.stderr.splitlines())
    assert done.stdout.count(" -> ") == len(HOSTILE)


def test_opreport_text_keeps_two_static_functions_of_one_name_apart(sonde):
    profile = Synthetic().add([Frame("step", file="a.c")], 3).add([Frame("step", file="b.c")])
    shares, _ = gprof2dot(sonde, "oprofile", profile.write(sonde.dir / "p.sonde"))
    assert shares == {"step": 75, "step #2": 25}
