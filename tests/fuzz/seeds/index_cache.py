"""The indexes of two small programs."""

from pathlib import Path

from debug_data import build


def generate(sonde, out):
    for compiler, *sources in ("gcc", "plain.c"), ("clang++", "shapes.cc", "area.cc"):
        index = sonde.run("symbols", "index", build(sonde, compiler, *sources)).stdout.strip()
        (out / compiler).write_bytes(Path(index).read_bytes())
