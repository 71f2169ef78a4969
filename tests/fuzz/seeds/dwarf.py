"""The debug sections of small programs, in each layout that the reader knows."""

from debug_data import build, sections

NAMES = "info str line rnglists ranges abbrev line_str str_offsets addr aranges".split()
SMALL = "-nostdlib", "-fno-exceptions", "-Wl,--unresolved-symbols=ignore-all"
SHAPES = "shapes.cc", "area.cc"


def contents(path, names):
    data, found = (path.read_bytes(), sections(path)) if path else (b"", {})
    return [data[found[name].offset:][:found[name].size] if name in found else b""
            for name in names]


def seed(program, shared=None, split=None):
    names = [f".debug_{name}" for name in NAMES]
    return b"<SECTION>".join(
        contents(program, names) + contents(shared, names)
        + contents(split, [f"{name}.dwo" for name in names] + [".debug_cu_index"]))


def generate(sonde, out):
    for number, words in enumerate([
            ("gcc", "plain.c", "-gdwarf-2"), ("gcc", "plain.c", "-gdwarf-4", "-m32"),
            ("gcc", "plain.c", "-gdwarf64"), ("clang", "plain.c", "-gdwarf-5"),
            ("clang++", *SHAPES), ("gfortran", "solver.f90"), ("g++", *SHAPES)]):
        program = build(sonde, *words, *SMALL)
        (out / f"whole-{number}").write_bytes(seed(program))

    sonde.command("cp", program, "twin")
    sonde.command("dwz", "-m", "shared", program, "twin")
    (out / "dwz").write_bytes(seed(program, shared=sonde.dir / "shared"))

    for version in "45":
        program = build(sonde, "gcc", "plain.c", "-gsplit-dwarf", f"-gdwarf-{version}", *SMALL)
        dwo = sonde.dir / "program-plain.dwo"
        (out / f"dwo-{version}").write_bytes(seed(program, split=dwo))
        if version == "4":
            sonde.command("dwp", "-o", "package", dwo)
            (out / "dwp").write_bytes(seed(program, split=sonde.dir / "package"))
