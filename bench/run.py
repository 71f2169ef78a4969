"""Runs the named suites, or all. A suite is a file suite_NAME.py with run(scratch)."""

import importlib
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from harness import BENCH


def run_suite(name: str) -> None:
    with tempfile.TemporaryDirectory(prefix="sonde-bench-") as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        os.environ["XDG_CONFIG_HOME"] = f"{scratch}/config"
        importlib.import_module(f"suite_{name}").run(Path(scratch))


def main(names: list[str]) -> int:
    known = sorted(path.stem.removeprefix("suite_") for path in BENCH.glob("suite_*.py"))
    if not set(names) <= set(known):
        print(f"the suites are: {' '.join(known)}", file=sys.stderr)
        return 2
    os.environ.pop("DEBUGINFOD_URLS", None)
    for name in names or known:
        # A process's peak memory counts in that of all it starts later, so each suite has its own.
        suite = multiprocessing.Process(target=run_suite, args=[name])
        suite.start()
        suite.join()
        if suite.exitcode:
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
