"""Functions that left by a jump are put back, as far as they are certain."""

import pytest

from harness import PROGRAMS

SOURCE = (PROGRAMS / "runtimes" / "tail_calls.c").read_text().splitlines()
TRUE_PATHS = {
    ("first", "second", "leaf"),
    ("either", "[caller unknown]", "joined", "leaf"),
    ("by_pointer", "leaf"),
    ("to_library", "in_library", "library_leaf"),
}


def record_jumps(sonde, *flags, compiler="gcc"):
    sonde.compile("runtimes/tail_calls.c", "-DLIBRARY", "-shared", "-fPIC", *flags,
                  output="libjumps.so", compiler=compiler)
    sonde.record(sonde.compile("runtimes/tail_calls.c", "-L.", "-ljumps", "-Wl,-rpath,$ORIGIN",
                               *flags, compiler=compiler))
    return sonde.stacks()


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-g0", "-fno-plt"]), ("gcc", ["-fcf-protection", "-Wl,-z,ibtplt"]),
    ("clang", [])])
def test_only_calls_that_happened_are_shown(sonde, compiler, flags):
    stacks = record_jumps(sonde, *flags, compiler=compiler)
    paths = {stack[stack.index("main") + 1:] for stack in stacks if stack[-1].endswith("leaf")}
    assert paths == TRUE_PATHS
    assert not stacks.through("with_cold_part", "with_cold_part")


def test_a_restored_frame_is_marked_and_has_the_line_of_its_jump(sonde):
    record_jumps(sonde)
    tree = {row["name"]: row for row in sonde.report("--tree")["rows"]}
    assert tree["first"]["inferred"] and not tree["main"]["inferred"]
    assert "JUMPS_TO(second" in SOURCE[sonde.rows("--by", "line")["second"]["line"] - 1]
