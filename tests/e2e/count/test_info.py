"""`sonde info`, against what other tools say of the machine."""

import json
import os

from counting import stat, totals
from harness import require
from recording import build


def info(sonde, *before):
    # The leak checker needs ptrace, which a test may deny.
    env = {"LSAN_OPTIONS": "detect_leaks=0"} if before else {}
    return json.loads(sonde.command(*before, sonde.path, "info", "-f", "json", env=env).stdout)


def test_the_machine_is_as_lscpu_has_it(sonde):
    found = info(sonde)
    table = sonde.command(require("lscpu"), "-p=CPU,CORE,SOCKET").stdout.splitlines()
    columns = zip(*(line.split(",") for line in table if not line.startswith("#")))
    assert [found["cpu"][key] for key in ("cpus", "cores", "sockets")] == [
        len(set(column)) for column in columns]
    assert found["cpu"]["brand"] in sonde.command("lscpu").stdout
    caches = json.loads(sonde.command("lscpu", "--caches", "--json", "--bytes").stdout)["caches"]
    assert [(cache["level"], cache["kind"], cache["bytes"]) for cache in found["caches"]] == [
        (int(cache["level"]), cache["type"].lower(), int(cache["one-size"])) for cache in caches]
    assert found["memory"]["bytes"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    assert found["kernel"] == os.uname().release
    assert found["version"] in sonde.run("--version").stdout


def test_no_tlb_is_as_small_as_that_before_it(sonde):
    sizes = {(tlb["kind"], tlb["level"]): tlb["entries"] for tlb in info(sonde)["tlbs"]
             if tlb["pages"] == "4K"}
    for (kind, level), entries in sizes.items():
        assert entries > sizes.get((kind, level - 1), 0)


def test_the_events_listed_are_those_that_count(anyone):
    listed = {event["name"]: event["available"] for event in info(anyone)["events"]}
    assert listed["task-clock"]
    for name in "cpu-migrations", "cycles", "PAPI_L1_DCM", "PAPI_FP_INS", "page-faults":
        assert listed[name] == (totals(stat(anyone, "-e", name, "true"))[name]["value"] is not None)


def test_a_sampler_that_is_denied_says_what_would_help(sonde):
    deny = build(sonde, "deny.c")
    for denied, lost, kept in ("perf", "copy", "stop"), ("ptrace", "stop", "copy"):
        samplers = {sampler["name"]: sampler for sampler in info(sonde, deny, denied)["samplers"]}
        assert samplers[kept]["available"] and "needs" in samplers[lost]["unavailable"]
    text = sonde.command(deny, "perf", sonde.path, "info").stdout
    assert all(word in text for word in ["Caches", "TLBs", "NUMA", "libpfm4", "seccomp"])
