"""What the tests of counts share."""

import functools
import json
from pathlib import Path

import pytest
from synthetic import (COUNTS, EVENTS, FACTS, HEADER, PROCESSES, RUNS, STRINGS, Synthetic, chunk,
                       rows_chunk, varint)

HAS_PMU = any(Path("/sys/bus/event_source/devices").glob("cpu*"))
needs_pmu = pytest.mark.skipif(not HAS_PMU, reason="this machine has no hardware counters")
without_pmu = pytest.mark.skipif(HAS_PMU, reason="this machine has hardware counters")


def near(value, extra=250):
    """A program's own start takes a few faults beyond those that it means to."""
    return pytest.approx(value + extra / 2, abs=extra / 2)


def stat(sonde, *words, before=(), **keywords):
    sonde.command(*before, sonde.path, "stat", "-f", "json", "-o", "counts.json", *words,
                  **keywords)
    return json.loads((sonde.dir / "counts.json").read_text())


def totals(result):
    return {row["name"]: row for row in result["rows"] if row["scope"] == "total"}


def values(result, name, scope, key="scope_name"):
    return {row[key]: row["value"] for row in result["rows"]
            if row["name"] == name and row["scope"] == scope}


def rank_variables(rank, size, job="7"):
    return {"OMPI_COMM_WORLD_RANK": str(rank), "OMPI_COMM_WORLD_SIZE": str(size),
            "PMIX_NAMESPACE": job}


def store_counts(path, *repeats, facts=()):
    """Writes counts as another machine might have. Each repeat maps NAME[:DOMAIN] to a value, to
    (value, enabled, running), or to the reason why there is none."""
    profile = Synthetic()
    text = profile.text
    for run, counts in enumerate(repeats):
        add = functools.partial(profile.row, COUNTS, run)
        profile.row(RUNS, run, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, text("stored"))
        profile.row(PROCESSES, run, 100, 1, 0)
        for key, value in [("repeat", str(run)), *facts]:
            profile.row(FACTS, run, text(key), text(value))
        for event, count in counts.items():
            name, _, domain = event.partition(":")
            unit = 0 if name.endswith(("-time", "-clock")) else 1
            row = profile.row(EVENTS, text(name), text(domain or "user"), unit, 0)
            if isinstance(count, str):
                add(row, 0, 0, 0, 0, 0, 0, 0, text(count))
            else:
                add(row, 0, 0, 0, 0, *(count if isinstance(count, tuple) else (count, 0, 0)), 0)
    strings = b"".join(string + b"\0" for string in list(profile.tables[STRINGS])[1:])
    path.write_bytes(HEADER + chunk(STRINGS, varint(1) + strings) + b"".join(
        rows_chunk(kind, [(number, *row) for row, number in profile.tables[kind].items()])
        for kind in (RUNS, EVENTS, PROCESSES, FACTS, COUNTS)))
    return path
