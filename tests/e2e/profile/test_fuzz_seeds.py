"""Every fuzz entry has seeds, and takes them."""

import shutil

import pytest
from fuzz_seeds import FUZZ, generate
from harness import BUILD


@pytest.mark.parametrize("name", sorted(entry.stem for entry in FUZZ.glob("*.c")))
def test_an_entry_takes_its_seeds(sonde, name):
    entry = BUILD / "fuzz" / f"fuzz_{name}"
    if not entry.exists():
        pytest.skip("the fuzz entries are built with the unit tests")
    corpus = sonde.dir / "corpus" / name
    generate(name, sonde, corpus)
    seeds = sorted(corpus.iterdir())
    assert seeds
    sonde.command(shutil.copy(entry, sonde.dir), *seeds)
