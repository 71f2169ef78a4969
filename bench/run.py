"""Runs the named suites, or all. A suite is a file suite_NAME.py with run(scratch)."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from harness import BENCH


def main(names: list[str]) -> int:
    known = sorted(path.stem.removeprefix("suite_") for path in BENCH.glob("suite_*.py"))
    if not set(names) <= set(known):
        print(f"the suites are: {' '.join(known)}", file=sys.stderr)
        return 2
    os.environ.pop("DEBUGINFOD_URLS", None)
    for name in names or known:
        with tempfile.TemporaryDirectory(prefix="sonde-bench-") as scratch:
            os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
            os.environ["XDG_CONFIG_HOME"] = f"{scratch}/config"
            importlib.import_module(f"suite_{name}").run(Path(scratch))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
