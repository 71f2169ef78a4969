"""Kernels that lack what this one has."""

import json
import signal
import subprocess

import pytest
from counting import near, totals, values
from recording import (about, build, child_named, cpu_seconds_of, every_sampler, plugin, recorder,
                       running, wait_until)


def on_old_kernel(sonde, words, without=""):
    """A command line in which only Sonde itself sees the old kernel."""
    library = build(sonde, "old_kernel.c", "-shared", "-fPIC", output="old_kernel.so")
    variables = [f"LD_PRELOAD={library}", f"WITHOUT={without}",
                 f"ASAN_OPTIONS={sonde.env['ASAN_OPTIONS']}:verify_asan_link_order=0"]
    place = words.index(sonde.path)
    return [*words[:place], "env", *variables, *words[place:]]


def refusals(sonde):
    return set((sonde.dir / "refusals").read_text().splitlines())


@every_sampler
def test_files_are_known_without_the_kernels_build_ids(sonde, sampler):
    libraries = plugin(sonde, "aaa"), plugin(sonde, "bbb")
    sonde.command(*on_old_kernel(sonde, recorder(sonde, sampler, "--wall")),
                  build(sonde, "lives.c"), "libraries", *libraries)
    rows = sonde.rows()
    assert (rows["aaa"]["self"], rows["bbb"]["self"]) == (about(0.25, 0.4), about(0.25, 0.4))
    assert sonde.stacks().through("aaa").complete_share() > 0.9
    assert sampler == "denied" or {"flags", "read_format"} <= refusals(sonde)


@pytest.mark.parametrize("sampler", ["copy", "denied"])
def test_a_servers_workers_are_found_without_the_list_of_children(sonde, sampler):
    with running(sonde, build(sonde, "lives.c"), "server") as server:
        server.stdout.readline()
        worker = child_named(server.pid, "lives")
        words = on_old_kernel(sonde, recorder(sonde, sampler, "-p", str(server.pid)))
        with running(sonde, *words) as process:
            while "recording" not in (line := process.stderr.readline()):
                assert line
            used = cpu_seconds_of(worker)
            wait_until(lambda: cpu_seconds_of(worker) > used + 0.3)
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)
    assert "heavy" in sonde.rows() and "/proc/thread-self/children" in refusals(sonde)


def test_threads_are_counted_apart(sonde):
    family = sonde.compile("count/family.c", "-pthread")
    words = [sonde.path, "stat", "-e", "faults", "--by", "thread", "-o", "counts.json", family]
    sonde.command(*on_old_kernel(sonde, words))
    result = json.loads((sonde.dir / "counts.json").read_text())
    assert sum(values(result, "page-faults", "thread").values()) == near(15000, 500)


def test_threads_are_counted_apart_where_exits_bring_no_counts(sonde):
    family = sonde.compile("count/family.c", "-pthread")
    words = [sonde.path, "stat", "-v", "-e", "faults", "--by", "thread", "-o", "counts.json",
             family, "wait", "twice"]
    with running(sonde, *on_old_kernel(sonde, words, without="inherit_stat"),
                 stdin=subprocess.PIPE) as process:
        for threads in 3, 1:
            for _ in range(threads):
                while "counting thread" not in (line := process.stderr.readline()):
                    assert line
            print(file=process.stdin, flush=True)
        process.communicate(timeout=60)
    result = json.loads((sonde.dir / "counts.json").read_text())
    counts = values(result, "page-faults", "thread")
    assert counts == {"family": near(1000), "first": near(2000), "second": near(4000),
                      "child": near(8000)}
    assert totals(result)["page-faults"]["value"] == near(15000, 500)
    assert [note["reason"] for note in result["notes"]] == ["threads-counted-late"]


@pytest.mark.parametrize("sampler, options", [("denied", []), ("auto", ["--wall"])])
def test_what_needs_the_schedulers_figures_is_refused_without_them(sonde, sampler, options):
    words = on_old_kernel(sonde, recorder(sonde, sampler, *options), without="schedstat")
    done = sonde.command(*words, "echo", "ran", status=125)
    assert "CONFIG_SCHEDSTATS" in done.stderr and not done.stdout
