"""AArch64 programs, unwound at every instruction that they run."""

import re
from collections import namedtuple
from pathlib import Path

import pytest

UNIT = Path(__file__).parents[1] / "unit/programs"
SHAPES, ODD = UNIT / "frame_shapes.c", Path(__file__).parent / "programs/odd_frames.c"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
SVE = "-march=armv8.3-a+sve -D_GNU_SOURCE -Wl,-z,now"

Counts = namedtuple("Counts", "steps wrong cut switching inferred")
Case = namedtuple("Case", "source command input", defaults=["copy"])

# Binding a function takes a thousand steps, so only a few builds do that lazily.
CERTAIN = [
    *(Case(SHAPES, f"{compiler} -O{level} -f{pointer}omit-frame-pointer "
                   f"-mbranch-protection={protection} -Wl,-z,now")
      for compiler in ("gcc", "clang") for level in range(4) for pointer in ("", "no-")
      for protection in ("none", "standard")),
    Case(SHAPES, "gcc -O2 -fstack-clash-protection -mbranch-protection=pac-ret+leaf"),
    Case(SHAPES, "gcc -O2 -static"),
    Case(SHAPES, "clang -O2 -fuse-ld=lld -march=armv8.3-a -mbranch-protection=pac-ret+b-key"),
    Case(SHAPES, f"gcc -O2 -g -Wl,-z,now {NO_TABLES}"),
    Case(ODD.with_name("matching.cc"), "clang++ -O2 -static"),
    Case(UNIT / "thread_starts.c", "gcc -O2 -pthread -Wl,-z,now"),
    *(Case(ODD, f"{compiler} {flags} {SVE}") for compiler in ("gcc", "clang")
      for flags in ("-O0", "-O2", "-O2 -fomit-frame-pointer")),
]
WITHOUT_TABLES = [Case(SHAPES, f"{command} -Wl,-z,now {NO_TABLES}") for command in (
    "gcc -O2", "gcc -O2 -s", "gcc -O0 -s", "clang -O2 -s",
    "gcc -O2 -s -fomit-frame-pointer -mbranch-protection=standard")]
SWITCHING = [
    Case(UNIT / "throws.cc", "g++ -O2 -Wl,-z,now"),
    Case(UNIT / "long_jumps.c", "gcc -O2 -Wl,-z,now"),
    Case(UNIT / "long_jumps.c", "gcc -O2 -Wl,-z,now -D_FORTIFY_SOURCE=2"),
    Case(ODD, f"gcc -O2 -DCOROUTINE {SVE}"),
]
WHOLE = Case(SHAPES, "gcc -O2", "whole")
BLOCKED = [Case(SHAPES, f"{compiler} -O2 -Wl,-z,now", "blocked") for compiler in ("gcc", "clang")]
CASES = [*CERTAIN, *WITHOUT_TABLES, *SWITCHING, WHOLE, *BLOCKED]


def each(cases):
    return pytest.mark.parametrize("case", cases,
                                   ids=lambda case: f"{case.source.stem} {case.command}")


@pytest.fixture(scope="module")
def stepped(new_arm):
    arm = new_arm()
    arm.add_built("tests/step")
    for number, case in enumerate(CASES):
        arm.build(case.source, f"p{number}", *case.command.split())
    arm.boot("arm-6.1", "\n".join(f"step {case.input} p{number} > p{number} 2>&1 || true"
                                  for number, case in enumerate(CASES)), [], cpus=1)

    def counts_of(case):
        output = arm.read(f"p{CASES.index(case)}")
        print(f"p{CASES.index(case)}:", output)
        counts = Counts(*map(int, re.search(r"^= \S+ (.*)", output, re.M)[1].split()))
        assert counts.wrong == 0
        assert counts.steps > (30 if case in BLOCKED else 100)
        return counts
    return counts_of


@each(CERTAIN)
def test_every_instruction_has_its_certain_stack(stepped, case):
    counts = stepped(case)
    assert counts.cut == 0
    assert counts.inferred < 100  # the vDSO has no tables


@each(WITHOUT_TABLES)
def test_code_without_tables_is_inferred_and_never_wrong(stepped, case):
    counts = stepped(case)
    assert counts.inferred > counts.steps * 0.95


@each(SWITCHING)
def test_only_a_switch_of_stacks_is_cut_and_says_so(stepped, case):
    counts = stepped(case)
    assert 0 < counts.cut == counts.switching < counts.steps / 3


def test_a_process_is_whole_from_exec_to_exit(stepped):
    counts = stepped(WHOLE)
    assert counts.steps > 20000 and counts.cut == 0


@each(BLOCKED)
def test_a_blocked_thread_is_never_wrong_without_its_link_register(stepped, case):
    counts = stepped(case)
    assert counts.cut < counts.steps / 2
