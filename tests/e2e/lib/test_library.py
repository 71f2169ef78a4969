"""libsonde, as a program outside the project links it."""

import re
import shutil

import pytest
from debug_data import LIBC, build, function_range, libc_debug_file, line_of, sections
from harness import BUILD, ROOT, SANITIZED, require

STRICT = ["-Iinclude", "-Wall", "-Wextra", "-Werror"]
LINKS = {"shared": ["-Llib", "-lsonde", "-Wl,-rpath,$ORIGIN/lib"],
         "static": ["lib/libsonde.a", "-ldeflate", "-lzstd", "-llzma", "-lm"]}


@pytest.fixture(scope="module")
def user(module_sonde):
    shutil.copytree(ROOT / "include", module_sonde.dir / "include")
    shutil.copy(ROOT / "examples/symbolize.c", module_sonde.dir)
    (module_sonde.dir / "lib").mkdir()
    for library in BUILD.glob("lib/libsonde.*"):
        shutil.copy(library, module_sonde.dir / "lib")
    return module_sonde


def link(user, source, kind, output):
    compiler = re.search(r"CMAKE_C_COMPILER:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    return build(user, compiler, source, *STRICT, "-Wno-missing-field-initializers", *LINKS[kind],
                 "-pthread", *["-fsanitize=address,undefined"] * SANITIZED, output=output)


@pytest.mark.parametrize("kind", LINKS)
def test_the_example_prints_inline_chains(user, kind):
    program = build(user, "gcc", "plain.c")
    example = link(user, "symbolize.c", kind, "example")
    output = user.command(example, program, *map(hex, function_range(program, "outer")), 1).stdout
    assert (f"  middle at {user.dir}/plain.c:{line_of('plain.c', 'calls inner')}, inlined into\n"
            f"  outer at {user.dir}/plain.c:{line_of('plain.c', 'calls middle')}\n") in output
    assert output.endswith("0x1 is unknown\n")
    assert "not an ELF file" in user.command(example, "plain.c", 1, status=1).stderr


@pytest.mark.parametrize("kind", LINKS)
def test_threads_options_and_errors(user, kind):
    libc_debug_file()
    text = sections(LIBC)[".text"]
    checker = link(user, "library_user.c", kind, "checker")
    assert user.command(checker, LIBC, text.addr, text.addr + text.size).stdout == "all held\n"


def test_exactly_the_declared_functions_are_exported(user):
    headers = "".join(path.read_text() for path in (user.dir / "include/sonde").glob("*.h"))
    declared = set(re.findall(r"^SONDE_API [^(]*\b(\w+)\(", headers, re.M))
    for listing in ["-D", "lib/libsonde.so"], ["-g", "lib/libsonde.a"]:
        output = user.command("nm", "--defined-only", *listing).stdout
        assert set(re.findall(r" [B-Z] (\w+)", output)) == declared


@pytest.mark.parametrize("compiler, language", [("gcc", "-std=c99"), ("g++", "-std=c++11")])
def test_the_header_is_standard(user, compiler, language):
    (user.dir / "includes.c").write_text("#include <sonde/symbolize.h>\n")
    user.command(require(compiler), language, "-pedantic", *STRICT, "-fsyntax-only", "includes.c")
