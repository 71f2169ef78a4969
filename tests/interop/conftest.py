"""Tests with the consumers that scripts/install-interop puts in the build folder."""

import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
pytest.register_assert_rewrite("harness", "python_cases")
from harness import BUILD, Sonde  # noqa: E402

TOOLS = BUILD / "interop"


@pytest.fixture
def sonde(tmp_path):
    """Runs as whoever runs the tests, since the build folder may be private."""
    if not (TOOLS / "installed").exists():
        pytest.skip("the consumers are not installed: scripts/install-interop needs micromamba")
    sonde = Sonde(tmp_path, BUILD / "bin", as_root=True)
    sonde.env["PATH"] = f"{TOOLS / 'bin'}{os.pathsep}{sonde.env['PATH']}"
    sonde.env["NODE_PATH"] = str(TOOLS / "lib" / "node_modules")
    return sonde
