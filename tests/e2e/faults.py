"""Runs Sonde again and again, with one allocation or write after another failing."""

import os
import re

from harness import SANITIZED, require


def spread(count, limit):
    """Up to `limit` of the numbers 1 to `count`, evenly apart, the last among them."""
    assert count > 0
    limit = count if os.environ.get("SONDE_EVERY_FAULT") else limit
    return sorted({-(-count * step // limit) for step in range(1, limit + 1)})


def failing_allocations(sonde, *arguments, limit=20, program=None, **options):
    """Yields finished runs in which the Nth allocation failed, or all from the Nth on.

    `fault` says which. A profiled program is not affected.
    """
    library = sonde.dir / "failing_allocator.so"
    if not library.exists():
        sonde.compile("failing_allocator.c", "-shared", "-fPIC", output=library.name)
    base = {"LD_PRELOAD": str(library), **options.pop("env", {}),
            "ASAN_OPTIONS": sonde.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
    words = program or sonde.path, *arguments
    counted = sonde.dir / "allocations"
    sonde.command(*words, env=base | {"FAIL_COUNT": str(counted)}, status=None, **options)
    for number in spread(int(counted.read_text()), limit):
        for mode in {}, {"FAIL_ON": "1"}:
            fault = {"FAIL_AT": str(number), **mode}
            done = sonde.command(*words, env=base | fault, status=None, **options)
            done.fault = fault
            assert done.returncode >= 0, (fault, done.stderr)
            yield done


def failing_writes(sonde, *arguments, limit=10, error="ENOSPC", **options):
    """Yields finished runs in which one write of the main thread failed, standard error's aside."""
    calls = "write,pwrite64,writev"
    log = sonde.dir / "writes"
    env = options.pop("env", {})
    if SANITIZED:  # LeakSanitizer does not work under ptrace
        env = env | {"ASAN_OPTIONS": sonde.env["ASAN_OPTIONS"] + ":detect_leaks=0"}
    strace = [require("strace"), "-qq", "-o", log, "-e", "signal=none", "-e", f"trace={calls}"]

    def run(*fault):
        return sonde.command(*strace, *fault, sonde.path, *arguments, env=env, status=None,
                             **options)

    run()
    made = re.findall(r"^(\w+)\((\d+),", log.read_text(), re.MULTILINE)
    places = [place for place, (_, descriptor) in enumerate(made) if descriptor != "2"]
    failed = 0
    for number in spread(len(places), limit):
        earlier = [call for call, _ in made[:places[number - 1] + 1]]
        fault = f"inject={earlier[-1]}:error={error}:when={earlier.count(earlier[-1])}"
        done = run("-e", fault)
        done.fault = fault
        assert done.returncode >= 0, (fault, done.stderr)
        # A recording does not make the same number of writes each time.
        if re.search(r"^\w+\((?!2,).*\(INJECTED\)$", log.read_text(), re.MULTILINE):
            failed += 1
            yield done
    assert failed
