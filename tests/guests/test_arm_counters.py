"""Hardware events, on qemu's PMU. Its clock counts instructions, and each takes one cycle."""

import json
from pathlib import Path

import pytest

from counting import totals
from harness import PROGRAMS, ROOT
from perfsuite_files import counts, reports

LOOP = 4 * 50_000_000


@pytest.fixture(scope="module")
def counted(new_arm):
    arm = new_arm()
    arm.build(Path(__file__).parent / "programs/known_loop.c", "known_loop", "gcc", "-O2", "-g")
    arm.add_built("bin/psrun", "bin/psprocess", "bin/psinv", "lib/libsonde.so.0")
    arm.build(PROGRAMS / "count/regions.c", "regions", "gcc", "-O2", "-D_GNU_SOURCE", "-pthread",
              f"-I{ROOT}/include", "root/lib/libsonde.so.0", "-Wl,--allow-shlib-undefined")
    arm.command("cp", "-r", ROOT / "share", "root")
    arm.boot("arm-6.1", f"""
        count() {{ name=$1; shift; sonde stat -f json -o $name.json "$@"; }}
        count alone -e instructions:u known_loop 50
        count group -e '{{cycles,instructions}}:u' known_loop 50
        count multiplexed -e '{",".join(["{instructions:u}"] * 24)}' known_loop 200
        count preset -e PAPI_TOT_INS:u,PAPI_TOT_CYC:u known_loop 50
        sonde record -o p.sonde -e cycles:u,instructions:u known_loop 50
        sonde record -F 200 -o regions.sonde --regions regions marks
        sonde info > info
        psinv > psinv
        psrun -o count known_loop 50
        psprocess count*.xml > psprocess
        psrun -C -o sampled -c papi_profile_cycles.xml -t 1000000 known_loop 50""", [], cpus=1,
             qemu=["-icount", "shift=0"])
    return arm


def rows_of(counted, name):
    return totals(json.loads(counted.read(f"{name}.json")))


def value(rows, name):
    return next(row["value"] for key, row in rows.items() if key.split(":")[0] == name)


def test_a_loop_of_known_length_is_counted(counted):
    assert LOOP <= value(rows_of(counted, "alone"), "instructions") < LOOP * 1.01
    assert LOOP <= value(rows_of(counted, "preset"), "PAPI_TOT_INS") < LOOP * 1.01


def test_a_group_gives_its_derived_metric(counted):
    rows = rows_of(counted, "group")
    assert value(rows, "cycles") == pytest.approx(LOOP, rel=0.01)
    assert rows["ipc"]["value"] == pytest.approx(1, rel=0.01)


def test_multiplexed_counts_are_scaled(counted):
    rows = [row for row in json.loads(counted.read("multiplexed.json"))["rows"]
            if row["kind"] == "event"]
    assert rows and all(row["counted_share"] < 1 and row["raw"] < row["value"] for row in rows)
    assert all(row["value"] == pytest.approx(4 * LOOP, rel=0.15) for row in rows)


@pytest.mark.parametrize("event", ["cycles", "instructions"])
def test_hardware_events_are_sampled(counted, event):
    stacks = counted.stacks("--event", event, "p.sonde")
    assert stacks.through("main", "loops").total == pytest.approx(LOOP, rel=0.1)


def test_perfsuite_counts_and_profiles(counted):
    assert counts(*reports(counted, "count*.xml"))["PAPI_TOT_INS"] == pytest.approx(LOOP, rel=0.02)
    assert "aarch64" in counted.read("psinv") and "Instructions" in counted.read("psprocess")
    assert reports(counted, "sampled*.xml")


def test_a_marked_region_has_its_own_samples(counted):
    assert counted.stacks("--region", "inner", "regions.sonde").share("deeper") > 0.8
