"""Makes a fuzz entry's seeds: `fuzz_seeds.py NAME FOLDER` runs tests/fuzz/seeds/NAME.py."""

import runpy
import sys
import tempfile
from pathlib import Path

from harness import BUILD, ROOT, Sonde

FUZZ = ROOT / "tests" / "fuzz"


def generate(name, sonde, out):
    out.mkdir(parents=True, exist_ok=True)
    runpy.run_path(str(FUZZ / "seeds" / f"{name}.py"))["generate"](sonde, out)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        generate(sys.argv[1], Sonde(Path(folder), BUILD / "bin", as_root=True),
                 Path(sys.argv[2]).resolve())
