"""Profiles that every export must carry whole, and what a consumer should then show."""

import random

from synthetic import BLOCKED, COMPLETE, CUT_NO_TABLES, MS, SYSTEM, Frame, Synthetic

FORMATS = "folded pprof speedscope firefox callgrind dot gprof oprofile perf-script".split()

# Each is syntax in at least one format.
HOSTILE = [
    b"</script><b>", b'quo"te', b"semi;colon", b"new\nline", b"=SUM(A1)", b"latin\xe9\xff",
    b"\x1b]0;title\x07", b"100%s%n", b"back\\slash\\", b"\\N&lt;", b"(7)", b" padded ", b"0x1234",
    b"f [self]", b"f <cycle 1>", b"f [3]", b"f+0x10", b"f (inlined)", b"#hash", b"\x0c",
    "na\u00efve\u2028".encode(), b"long" * 5000,
]


def tangle(path):
    """Recursion, cycles, inlining, cut stacks, waits and unequal weights, on three threads."""
    draw, profile = random.Random(5), Synthetic()
    for _ in range(150):
        calls = [f"f{draw.randrange(8)}:{draw.randrange(10, 14)}{draw.choice(['', '', '*'])}"
                 for _ in range(draw.randrange(1, 7))]
        profile.add(["main", *calls], draw.randrange(1, 4), draw.choice([1, 1, 3]) * MS,
                    tid=draw.choice([100, 101]))
    profile.add("f1;exp@libm.so", 9, end=CUT_NO_TABLES)
    profile.add("main;idle", 2, 40 * MS, COMPLETE, BLOCKED, "futex", tid=200, pid=200)
    profile.add("main;idle", 5, MS, tid=200, pid=200)
    profile.add("main;f2", 5, MS, COMPLETE, SYSTEM, "read")
    return profile.write(path)


def small(path):
    """One stack of each kind."""
    profile = Synthetic(rank=3)
    profile.add("main;solve:41;dot*", 2)
    profile.add("main;solve;relax;solve", tid=101, name="worker")
    profile.add("exp@libm.so", end=CUT_NO_TABLES)
    profile.add("main;idle", 1, 4 * MS, COMPLETE, BLOCKED, "futex")
    return profile.write(path)


def hostile(path):
    """Each hostile text names a function, its file, its module and a thread, for one sample."""
    profile = Synthetic(command=b"\n".join(HOSTILE[:-1]))
    for number, text in enumerate(HOSTILE):
        frame = Frame(text, module=text, file=text)
        profile.add(["main", frame], tid=100 + number, name=text[:40])
    return profile.write(path)


FILTERS = [
    [], ["--focus", "f3"], ["--hide", "f[12]"], ["--thread", "101"], ["--pid", "200"],
    ["--module", "libm"], ["--time", "0.02-0.06"], ["--no-inlines"], ["--fold-recursion"],
]


def costs(stacks, unit=1):
    """Self and total of each function in folded stacks."""
    found = {}
    for stack, weight in stacks.items():
        for name in set(stack):
            own, total = found.get(name, (0, 0))
            found[name] = own + (weight // unit if name == stack[-1] else 0), total + weight // unit
    return found


def arcs(stacks, unit=1):
    """The weight of the stacks in which one function directly calls another."""
    found = {}
    for stack, weight in stacks.items():
        for arc in set(zip(stack, stack[1:])):
            found[arc] = found.get(arc, 0) + weight // unit
    return found
