"""The libraries against the descriptions in tests/abi, which `make abi` writes."""

import subprocess

import pytest
from harness import BUILD, ROOT, require

STORED = ROOT / "tests" / "abi"
CHANGED = 4  # a bit of abidiff's status


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    require("abidw")
    folder = tmp_path_factory.mktemp("abi")
    subprocess.run([ROOT / "scripts/describe-abi", BUILD, folder], check=True)
    return folder


def compare(old, new):
    return subprocess.run(["abidiff", "--no-default-suppression", old, new],
                          capture_output=True, text=True)


@pytest.mark.parametrize("name", ["libsonde", "libpshwpc", "libperfsuite"])
def test_the_interface_is_the_stored_one(built, name):
    done = compare(STORED / f"{name}.abi", built / f"{name}.abi")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("old, new, named", [
    ("layout-offset-in-bits='352'", "layout-offset-in-bits='368'", "decl_line"),
    ("sonde_pause", "sonde_halt", "sonde_halt"),
    ("libsonde.so.0", "libsonde.so.1", "SONAME"),
], ids=["field", "function", "soname"])
def test_a_break_would_be_noticed(built, tmp_path, old, new, named):
    (tmp_path / "other.abi").write_text((STORED / "libsonde.abi").read_text().replace(old, new))
    done = compare(tmp_path / "other.abi", built / "libsonde.abi")
    assert done.returncode & CHANGED and named in done.stdout


def test_released_constants_keep_their_values():
    subprocess.run(["cc", "-fsyntax-only", "-I", ROOT / "include", STORED / "constants.c"],
                   check=True)
