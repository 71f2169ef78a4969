"""Each build reads what was recorded on the other architecture."""

import pytest

from harness import PROGRAMS, require


@pytest.fixture(scope="module")
def both(new_arm):
    arm = new_arm()
    arm.trees = [*arm.trees, "arm-perf"]
    arm.build(PROGRAMS / "stack_shapes.c", "shapes", "gcc", "-O2", "-g", "-static",
              "-mbranch-protection=standard")
    # The guest has the x86-64 program under the path that it has here.
    folder = arm.dir / "root" / arm.dir.relative_to("/")
    folder.mkdir(parents=True)
    program = arm.compile("stack_shapes.c", "-static", output="x86")
    arm.command(require("perf"), "record", "-e", "cpu-clock:u", "--call-graph", "dwarf", "-N",
                "-o", "x86.data", program, "signal")
    arm.record(program, "chain", output="x86.sonde")
    arm.command("install", "-m", "644", "x86", "x86.data", "x86.sonde", folder)
    arm.boot("arm-6.1", f"""
        for way in dwarf fp; do
            /usr/bin/perf record -e cycles:u -c 2000000 --call-graph $way -N -o $way.data \\
                shapes chain
        done
        sonde export -f folded {arm.dir}/x86.data > folded
        sonde annotate -d spin {arm.dir}/x86.sonde > annotated""", [])
    return arm


@pytest.mark.parametrize("way", ["dwarf", "fp"])
def test_aarch64s_perf_data_is_unwound_here(both, way):
    stacks = both.stacks("--sysroot", "root", f"{way}.data").through("spin")
    assert stacks.through("main", "middle", "spin").total > 0.9 * stacks.total
    assert way == "fp" or stacks.complete_share() == 1


def test_x86s_perf_data_is_unwound_there_as_it_is_here(both):
    assert both.stacks("x86.data").through("__restore_rt", "on_signal", "spin")
    there, here = (
        # The guest lacks this machine's vDSO.
        [line for line in text.splitlines() if "vdso" not in line and "clock_gettime" not in line]
        for text in (both.read("folded"), both.run("export", "-f", "folded", "x86.data").stdout))
    assert there == here


def test_x86s_code_is_disassembled_there(both):
    assert "%rsp" in both.read("annotated")
