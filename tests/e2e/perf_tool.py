"""Runs the real perf, as a source of recordings and as the oracle for them."""

import os
import re

import pytest
from harness import require

FRAME_POINTERS = "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer"


def perf_record(sonde, *words, output="perf.data", pipe=False):
    """`words` are options, then "--" and a command. The event is cpu-clock unless they name one."""
    event = [] if "-e" in words else ["-e", "cpu-clock"]
    command = [require("perf"), "record", "--no-bpf-event", "-F", "997", *event]
    if sonde.identity or os.geteuid():
        command.append("--user-callchains")  # newer kernels refuse an ordinary user any other
    if pipe:
        with open(sonde.dir / output, "wb") as file:
            done = sonde.command(*command, "-o", "-", *words, stdout=file, status=None)
    else:
        done = sonde.command(*command, "-o", output, *words, status=None)
    if done.returncode and "perf_event_paranoid" in done.stderr:
        pytest.skip("this user may not use perf")
    assert done.returncode == 0, done.stderr
    return sonde.dir / output


def perf_report(sonde, path, key="sym", pipe=False):
    """For each event, the self samples and weight of each function, or whatever `key` is."""
    ungroup = [] if pipe else ["--no-group"]  # perf 6.1 can crash on it in pipe mode
    text = sonde.command("perf", "report", "-f", "-i", path, "--stdio", "--no-children",
                         *ungroup, "--no-inline", "-g", "none", "-t", "|", "--sort", key,
                         "-F", f"sample,period,{key}").stdout
    events = {}
    for event, body in re.findall(r"^# Samples: .*? of events? '(.*?)'$((?:\n(?!# Samples).*)*)",
                                  text, re.M):
        rows = events[event.split(":")[0]] = {}
        for samples, weight, name in re.findall(r"^ *(\d+) *\| *(\d+) *\|(?:\[.\] )?(.*?) *$",
                                                body, re.M):
            before = rows.get(name, (0, 0))
            rows[name] = before[0] + int(samples), before[1] + int(weight)
    return events


def self_costs(sonde, *arguments):
    """Ours, in the same form."""
    report, rows = sonde.report("--no-inlines", *arguments), {}
    for row in report["rows"]:
        before = rows.get(row["name"], (0, 0))
        weight = round(row["self"] * (1e9 if report["unit"] == "seconds" else 1))
        if row["self_samples"]:
            rows[row["name"]] = before[0] + row["self_samples"], before[1] + weight
    return rows


def whole(rows):
    return tuple(map(sum, zip(*rows.values())))
