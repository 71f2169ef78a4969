"""The DWARF reader, on what compilers and linkers really write."""

import random
import re
import shutil

import pytest
from debug_data import (LIBC, addr2line, assert_agrees_with_llvm, build, code_addresses,
                        function_range, libc_debug_file, line_of, names_in, patch, readelf,
                        sections, symbolize)
from harness import require

SHAPES = ["shapes.cc", "area.cc"]
PLAIN_CHAIN = [("inner", line_of("plain.c", "in inner")),
               ("middle", line_of("plain.c", "calls inner")),
               ("outer", line_of("plain.c", "calls middle"))]


def has_plain_chain(chains):
    return PLAIN_CHAIN in [[(frame.function, frame.line) for frame in chain] for chain in chains]


def assert_has_shapes_chain(chains):
    wanted = [("shapes.h", line_of("shapes.h", "in dot")),
              ("shapes.h", line_of("shapes.h", "calls dot")),
              ("shapes.cc", line_of("shapes.cc", "calls norm"))]
    chain = next(chain for chain in chains
                 if [(frame.file.split("/")[-1], frame.line) for frame in chain] == wanted)
    assert "dot" in chain[0].function and "norm" in chain[1].function


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", [
    "-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -gdwarf64", "-gdwarf-4 -gz",
    "-gdwarf-4 -gsplit-dwarf", "-gdwarf-5 -gsplit-dwarf", "-gdwarf-5 -fdebug-types-section",
    "-gdwarf-4 -flto", "-gdwarf-5 -flto", "-g1", "-O0", "-no-pie -fuse-ld=gold",
    "-ffunction-sections -Wl,--gc-sections -fuse-ld=lld",
])
def test_builds_agree_with_llvm(sonde, compiler, flags):
    lto_linker = ["-fuse-ld=lld"] if compiler == "clang++" and "-flto" in flags else []
    program = build(sonde, compiler, *SHAPES, *flags.split(), *lto_linker)
    assert_has_shapes_chain(assert_agrees_with_llvm(sonde, program))


def test_random_addresses_of_libc_agree_with_llvm(sonde):
    libc_debug_file()
    chains = assert_agrees_with_llvm(sonde, LIBC, code_addresses(LIBC, 20000))
    assert sum(chain[0].line > 0 for chain in chains) > 0.95 * len(chains)


@pytest.mark.parametrize("target", ["i386", "aarch64", "armv7"])
@pytest.mark.parametrize("version", [4, 5])
def test_other_machines(sonde, target, version):
    require("ld.lld")
    program = build(sonde, "clang", "plain.c", f"--target={target}-linux-gnu", f"-gdwarf-{version}",
                    "-gz", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,-e,main")
    assert has_plain_chain(assert_agrees_with_llvm(sonde, program))


@pytest.mark.parametrize("target", ["x86_64", "i386", "aarch64", "armv7"])
def test_object_files_are_relocated(sonde, target):
    program = build(sonde, "clang", "-c", "plain.c", f"--target={target}-linux-gnu")
    assert has_plain_chain(addr2line(sonde, program, code_addresses(program)).chains)


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections_give_the_same_answers(sonde, method):
    program = build(sonde, "g++", *SHAPES)
    sonde.command("objcopy", f"--compress-debug-sections={method}", program, "packed")
    addresses = code_addresses(program)
    assert (sonde.dir / "packed").stat().st_size < program.stat().st_size
    assert addr2line(sonde, "packed", addresses).stdout == addr2line(sonde, program,
                                                                     addresses).stdout


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_discarded_code_does_not_cover_live_code(sonde, compiler, linker):
    require(f"ld.{linker}")
    program = build(sonde, compiler, "unused.c", "plain.c", "-fPIE", "-pie", "-ffunction-sections",
                    "-Wl,--gc-sections", f"-fuse-ld={linker}")
    chains = addr2line(sonde, program, range(0x4000)).chains
    assert has_plain_chain(chains)
    assert "kept" in names_in(chains) and not {"unused", "bump"} & names_in(chains)
    assert all(chains[address][0].file.endswith("plain.c")
               for address in function_range(program, "outer"))


def test_merged_code_has_its_function_and_no_line(sonde):
    program = build(sonde, "clang", "merged_tails.c")
    chains = symbolize(sonde, program, function_range(program, "choose")).chains
    assert names_in(chains) == {"choose"}
    assert None in {chain[0].line for chain in chains}


def test_cxx_functions_without_linkage_names_are_qualified(sonde):
    program = build(sonde, "g++", *SHAPES)
    assert names_in(symbolize(sonde, program, code_addresses(program)).chains) >= {
        "geometry::point<long>::norm() const", "survey::walk(int)",
        "(anonymous namespace)::ruler::measure(long) const",
        "survey::walk(int)::{lambda(int)#1}::operator()(int) const"}
    sonde.command("objcopy", "--wildcard", "--strip-symbol=_Z*", program)
    assert names_in(symbolize(sonde, program, code_addresses(program)).chains) >= {
        "(anonymous namespace)::ruler::measure", "survey::walk::{lambda}::operator()"}


def test_an_openmp_region_is_named_as_its_symbol_is(sonde):
    library = build(sonde, "g++", "region.cc", "-fopenmp", "-shared", "-fPIC")
    region = function_range(library, "_ZN5field5scaleEPdi._omp_fn.0")
    assert names_in(symbolize(sonde, library, region).chains) == {
        "field::scale(double*, int) [clone ._omp_fn.0]"}


def test_fortran_names_have_their_module(sonde):
    program = build(sonde, "gfortran", "solver.f90")
    assert_agrees_with_llvm(sonde, program)
    assert names_in(symbolize(sonde, program, code_addresses(program)).chains) >= {
        "solver::relax", "solver::relax::blend"}


def test_rust(sonde):
    program = sonde.compile("dwarf/tally.rs", "-Cprefer-dynamic")
    assert_agrees_with_llvm(sonde, program)
    assert names_in(symbolize(sonde, program, code_addresses(program)).chains) >= {
        "tally::counting::total", "tally::counting::Tally::add"}


@pytest.mark.parametrize("flags, dwz_flags", [("-gdwarf-4", []), ("-gdwarf-5", ["-r"]),
                                              ("-gdwarf-5", ["--dwarf-5"])])
def test_dwz_changes_no_answer(sonde, flags, dwz_flags):
    program = build(sonde, "g++", *SHAPES, flags)
    build(sonde, "g++", *SHAPES, flags, "-O1", output="other")
    addresses = code_addresses(program)
    before = symbolize(sonde, program, addresses).stdout
    sonde.command(require("dwz"), "-m", sonde.dir / "common.debug", *dwz_flags, "program", "other")
    assert {".gnu_debugaltlink", ".debug_sup"} & set(sections(program))
    assert symbolize(sonde, program, addresses).stdout == before

    (sonde.dir / "moved").mkdir()
    shutil.move(sonde.dir / "common.debug", sonde.dir / "moved")
    assert symbolize(sonde, program, addresses, "--debug-dir", "moved").stdout == before
    [warning] = addr2line(sonde, program, addresses).stderr.splitlines()
    assert "common.debug is missing" in warning


@pytest.mark.parametrize("compiler, version, packer", [
    ("g++", 4, "dwp"), ("g++", 4, "llvm-dwp-19"), ("clang++", 4, "llvm-dwp-19"),
    ("clang++", 5, "llvm-dwp-19")])
def test_a_package_stands_in_for_dwo_files(sonde, compiler, version, packer):
    program = build(sonde, compiler, *SHAPES, f"-gdwarf-{version}", "-gsplit-dwarf")
    addresses = code_addresses(program)
    before = addr2line(sonde, program, addresses)
    objects = list(sonde.dir.glob("*.dwo"))
    sonde.command(require(packer), *objects, "-o", "program.dwp")
    for path in objects:
        path.unlink()
    after = addr2line(sonde, program, addresses)
    assert (after.stdout, after.stderr) == (before.stdout, "")
    assert_has_shapes_chain(after.chains)


def test_dwo_files_are_found_beside_a_moved_program(sonde):
    program = build(sonde, "gcc", "plain.c", "-gsplit-dwarf")
    addresses = code_addresses(program)
    (sonde.dir / "moved").mkdir()
    for path in program, *sonde.dir.glob("*.dwo"):
        shutil.move(path, sonde.dir / "moved")
    assert has_plain_chain(addr2line(sonde, "moved/program", addresses).chains)


@pytest.mark.parametrize("fate, cause", [("lost", "is missing"), ("rebuilt", "another build")])
def test_without_its_dwo_files_a_program_keeps_lines_and_warns_once(sonde, fate, cause):
    program = build(sonde, "g++", *SHAPES, "-gsplit-dwarf")
    shutil.copy(program, sonde.dir / "old")
    addresses = code_addresses(program)
    before = addr2line(sonde, program, addresses).chains
    if fate == "rebuilt":
        build(sonde, "g++", *SHAPES, "-gsplit-dwarf", "-O0")
    else:
        for path in sonde.dir.glob("*.dwo"):
            path.unlink()
    after = addr2line(sonde, "old", addresses)
    assert [chain[0].line for chain in after.chains] == [chain[0].line for chain in before]
    assert "_Z4areai" in names_in(after.chains)
    [warning] = after.stderr.splitlines()
    assert cause in warning and ".dwo" in warning


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("section, offset, junk", [
    (".debug_info", 0, b"\xf0\xff\xff\x7f"), (".debug_info", 0, b"\x40\0\0\0"),
    (".debug_info", 4, b"\x63\0"), (".debug_info", 12, b"\xff" * 4),
    (".debug_info", 100, b"\xff" * 200), (".debug_line", 4, b"\x63\0"),
    (".debug_abbrev", 0, b"\0")])
def test_damage_costs_only_its_unit(sonde, compiler, section, offset, junk):
    program = build(sonde, compiler, *SHAPES)
    other_unit = function_range(program, "_Z4areai")
    before = addr2line(sonde, program, other_unit).chains
    patch(program, sections(program)[section].offset + offset, junk)
    after = addr2line(sonde, program, [*other_unit, function_range(program, "main")[0]])
    assert after.chains[:-1] == before
    assert after.chains[-1][-1].function == "main"
    [warning] = after.stderr.splitlines()
    assert re.search(r"program: .*\.debug_\w+\+0x\w+: damaged", warning)


def test_damaged_compression_leaves_the_symbol_table(sonde):
    program = build(sonde, "gcc", "plain.c", "-gz")
    patch(program, sections(program)[".debug_info"].offset + 60, b"junk")
    done = addr2line(sonde, program, function_range(program, "outer"))
    assert names_in(done.chains) == {"outer"}
    assert "program: .debug_info: the compressed data is damaged" in done.stderr


def test_a_unit_that_aranges_leaves_out_is_found(sonde):
    build(sonde, "clang", "-c", "plain.c", output="plain.o")
    program = build(sonde, "gcc", "unused.c", "plain.o")
    assert readelf("--debug-dump=aranges", program).count("Offset into") == 1
    assert has_plain_chain(addr2line(sonde, program, function_range(program, "outer")).chains)


@pytest.mark.parametrize("compiler, flags", [("g++", "-gdwarf-4"), ("g++", "-flto"),
                                             ("clang++", "-gdwarf-5"), ("g++", "-c")])
def test_random_damage_never_crashes(sonde, compiler, flags):
    program = build(sonde, compiler, *SHAPES[:1 if flags == "-c" else 2], flags)
    addresses = code_addresses(program)
    original = program.read_bytes()
    start = min(place.offset for name, place in sections(program).items() if ".debug_" in name)
    dice = random.Random(2)
    for _ in range(30):
        damaged = bytearray(original)
        for _ in range(dice.choice([1, 8, 64])):
            byte = dice.choice([0, 255, dice.randrange(256)])
            damaged[dice.randrange(start, len(damaged))] = byte
        program.write_bytes(damaged)
        assert sonde.command("sonde-addr2line", "-Cfi", "-e", program, *map(hex, addresses[::5]),
                             status=None).returncode in (0, 1)
