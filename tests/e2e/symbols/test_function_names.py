"""The names under which a profile counts its functions."""

import subprocess
from pathlib import Path

import pytest
from harness import PROGRAMS
from recording import wait_until
from symbol_tools import addresses, line_of, names, reasons

ONE_THREAD = {"OMP_NUM_THREADS": "1"}
BODIES = "symbols/omp_bodies.cc"
OWNERS = {"relax": "field::Grid::relax(int)", "task": "nest(double)", "nested": "nest(double)",
          "main": "main"}


def rows_of(sonde, program, *options):
    return [row for row in sonde.report("--threshold", "0", *options)["rows"]
            if row["module"] == program.name]


def busy_names(sonde, program):
    return sorted(row["name"] for row in rows_of(sonde, program) if row["self_samples"] > 3)


def assert_one_row_each(sonde, program):
    found = [row["name"] for row in rows_of(sonde, program)]
    assert len(found) == len(set(found))


@pytest.mark.parametrize("indexed", [False, True])
def test_debug_data_leaves_overloads_their_parameters(sonde, indexed):
    program = sonde.compile("symbols/overloads.cc")
    if indexed:
        sonde.run("symbols", "index", program)
    sonde.record(program)
    assert busy_names(sonde, program) == [
        "(anonymous namespace)::Grid::relax()", "(anonymous namespace)::Grid::relax() const",
        "both(long)", "work(double)", "work(int)"]
    assert ("main", "both") not in {stack[-2:] for stack in sonde.stacks()}
    assert names(sonde, "-e", program, addresses(sonde, program)["_ZL4worki"]) == ["work(int)"]


def test_a_symbol_wins_over_the_bare_name_in_d_and_ocaml(sonde):
    source = sonde.dir / "other.c"
    source.write_text("""
        int relax(int x) __asm__("_D6shapes4Grid5relaxMFlZl");
        int relax(int x) { return x + 1; }
        int camlProg__churn_81(int x) { return x + 2; }
        int main(void) { return 0; }""")
    sonde.command("gcc", "-g", source, "-o", "other")
    at = addresses(sonde, "other")
    assert names(sonde, "-e", "other", at["_D6shapes4Grid5relaxMFlZl"],
                 at["camlProg__churn_81"]) == ["shapes.Grid.relax(long)", "Prog.churn_81"]


def test_addr2line_leaves_mangled_what_cannot_be_read_whole(sonde):
    symbol = "_Z1fIdQ_no_demangler_knows_thisEvv"
    (sonde.dir / "new.c").write_text(f"void {symbol}(void) {{}} int main(void) {{ return 0; }}")
    sonde.command("gcc", "new.c", "-o", "new")
    address = addresses(sonde, "new")[symbol]
    assert names(sonde, "-e", "new", address)[0].startswith("f<double>(...) [#")
    assert sonde.command("sonde-addr2line", "-Cfe", "new", hex(address)).stdout.startswith(symbol)


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-O2"), ("g++", "-O0"), ("g++", "-flto"), ("g++", "-gsplit-dwarf"), ("g++", "indexed"),
    ("clang++", "-O2"), ("clang++", "-O0"),
])
def test_an_openmp_body_counts_as_its_owner(sonde, compiler, flags):
    program = sonde.compile(BODIES, "-fopenmp", flags.replace("indexed", "-O2"), compiler=compiler)
    if flags == "indexed":
        sonde.run("symbols", "index", program)
    sonde.record(program, env=ONE_THREAD)
    assert busy_names(sonde, program) == sorted(set(OWNERS.values()))
    assert_one_row_each(sonde, program)
    by_line = {row["line"]: row["name"] for row in rows_of(sonde, program, "--by", "line")}
    assert {mark: by_line[line_of(BODIES, mark)] for mark in OWNERS} == OWNERS
    body = next(at for name, at in addresses(sonde, program).items() if "omp_" in name)
    assert "omp_" in names(sonde, "-e", program, body)[0]


def test_a_body_joins_its_owner_without_debug_data(sonde):
    program = sonde.compile(BODIES, "-fopenmp", "-g0")
    sonde.record(program, env=ONE_THREAD)
    assert busy_names(sonde, program) == sorted(set(OWNERS.values()))
    assert_one_row_each(sonde, program)
    code = sonde.run("annotate", "relax").stdout
    assert "in field::Grid::relax(int) [clone ._omp_fn.0]:" in code


def test_a_body_that_is_named_after_its_owner_counts_as_that(sonde):
    """As clang names them from version 17 on."""
    sonde.source("spin.h")
    (sonde.dir / "new.c").write_text("""#include "spin.h"
        NOINLINE static void main_omp_outlined(void) { SPIN(0.03); }
        int main(void) { main_omp_outlined(); return 0; }""")
    assembly = sonde.command("gcc", "-O1", "-g", "-S", "new.c", "-o", "-").stdout
    (sonde.dir / "new.s").write_text(assembly.replace("main_omp_", "main.omp_"))
    sonde.command("gcc", "new.s", "-o", "new")
    sonde.record("./new")
    assert [(row["name"], row["line"]) for row in rows_of(sonde, Path("new"))
            if "main" in row["name"]] == [("main", 3)]


def test_bodies_stay_with_their_own_of_two_namesakes(sonde):
    sonde.source("spin.h")
    for name in "ab":
        (sonde.dir / f"{name}.c").write_text(f"""#include "spin.h"
            NOINLINE static void work(void) {{
                _Pragma("omp parallel") SPIN(0.03);
                KEEP_FRAME();
            }}
            void {name}(void) {{ work(); KEEP_FRAME(); }}""")
    (sonde.dir / "m.c").write_text("void a(void), b(void); int main(void) { a(); b(); }")
    sonde.command("gcc", "-O2", "-fopenmp", "a.c", "b.c", "m.c", "-o", "two")
    sonde.record("./two", env=ONE_THREAD)
    assert busy_names(sonde, Path("two")) == ["work", "work"]
    assert [row["name"] for row in rows_of(sonde, Path("two"))].count("work") == 2


@pytest.mark.parametrize("debug, owners", [
    ("-g", ["heat", "smooth", "solver::relax"]), ("-g0", ["MAIN__", "smooth_", "solver::relax"]),
])
def test_fortrans_bodies_count_as_their_owners(sonde, debug, owners):
    program = sonde.compile("symbols/omp_bodies.f90", "-fopenmp", debug)
    sonde.record(program, env=ONE_THREAD)
    assert busy_names(sonde, program) == owners
    assert_one_row_each(sonde, program)
    if debug == "-g":
        text = (PROGRAMS / "symbols/omp_bodies.f90").read_text()
        hot = next(line for line in text.splitlines() if line.endswith("! hot"))
        shown = next(line for line in sonde.run("annotate", "relax").stdout.splitlines()
                     if hot in line)
        assert shown.count("%") == 2
        code = sonde.run("annotate", "--disassemble", "relax").stdout
        assert "sqrt" in code and hot.strip() in code


@pytest.mark.parametrize("module, symbols, name", [
    ("/x/demo", ["_RNvCs1234_4demo5churn"], "demo::churn"),
    ("/x/demo", ["main._omp_fn.0", "main._omp_fn.1.cold", "main.omp_outlined_debug__"], "main"),
    ("/x/demo", ["_Z1fv._omp_fn.0.constprop.0", "f() [clone ._omp_fn.1]", "_Z1fv..omp_par"], "f()"),
    ("/x/demo", ["relax_._omp_fn.0", "relax_._omp_fn.0.lto_priv.0"], "relax_"),
    ("/x/demo", [".omp_outlined..2"], ".omp_outlined..2"),
    ("/tmp/perf-1.map", ["JS:~f a.js:1", "JS:^f a.js:1", "JS:+'f a.js:1", "LazyCompile:*f a.js:1"],
     "JS:f a.js:1"),
    ("/tmp/perf-1.map", ["void [a] P::F()[QuickJitted]", "void [a] P::F()[OptimizedTier1]"],
     "void [a] P::F()"),
    ("/tmp/perf-1.map", ["Main.run_[j]", "Main.run_[0]"], "Main.run"),
    ("/x/demo", ["Function::call()"], "Function::call()"),
    ("/lib/libmpi_mpifh.so.40",
     ["ompi_alltoall_f", "pmpi_alltoall_", "mpi_alltoall__", "MPI_ALLTOALL", "PMPI_Alltoall",
      "mpi_alltoall_f08_", "PMPI_Alltoall_f08", "mpi_alltoall_f08ts_"], "MPI_Alltoall"),
    ("/lib/libmpi.so.40", ["ompi_request_wait"], "ompi_request_wait"),
    ("/x/demo", ["mpi_setup_"], "mpi_setup_"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_spellings_of_one_function_are_one_row(sonde, module, symbols, name):
    (sonde.dir / "input").write_text("".join(
        f"demo 10 1.5: cycles:\n\t{number + 1}00 {symbol} ({module})\n\n"
        for number, symbol in enumerate(symbols)))
    assert [(row["name"], row["self_samples"]) for row in sonde.report("input")["rows"]] == [
        (name, len(symbols))]


def test_an_mpi_call_has_its_standard_name_in_a_program_that_holds_the_library(sonde):
    sonde.source("spin.h")
    (sonde.dir / "static.c").write_text("""#include "spin.h"
        NOINLINE void mpi_alltoall_(void) { SPIN(0.03); }
        void pmpi_alltoall_(void) __attribute__((alias("mpi_alltoall_")));
        NOINLINE void mpi_setup_(void) { SPIN(0.04); }
        int main(void) { mpi_alltoall_(); mpi_setup_(); }""")
    sonde.command("gcc", "-O2", "static.c", "-o", "static")
    sonde.record("./static")
    assert busy_names(sonde, Path("static")) == ["MPI_Alltoall", "mpi_setup_"]


def test_a_missing_dwo_file_is_told_of_and_can_be_given_later(sonde):
    program = sonde.compile("symbols/overloads.cc", "-gsplit-dwarf")
    dwo = next(sonde.dir.glob("*.dwo"))
    (sonde.dir / "aside").mkdir()
    dwo.rename(sonde.dir / "aside" / dwo.name)
    sonde.record(program)
    assert f"{dwo.name} is missing" in " ".join(sonde.run("report").stdout.split())
    assert reasons(sonde.report("--debug-dir", "aside")).get(program.name) != "damaged-debug-info"


def test_a_perf_map_that_is_written_later_is_read_while_its_process_lives(sonde):
    program = sonde.compile("symbols/late_map.c")
    with sonde.start(sonde.path, "record", "-o", "live.sonde", "--", program,
                     stdin=subprocess.PIPE) as recorder:
        pid, code = recorder.stdout.readline().split()
        perf_map = Path(f"/tmp/perf-{pid}.map")
        try:
            wait_until(lambda: "[jit+" in sonde.run("report", "live.sonde", status=None).stdout)
            sonde.command("cp", "live.sonde", "copy.sonde")
            sonde.command("sh", "-c", f"echo {code} 10 generated > {perf_map}")
            assert "generated" in sonde.rows("copy.sonde")
            recorder.communicate()
            assert "generated" not in sonde.rows("copy.sonde")
        finally:
            perf_map.unlink(missing_ok=True)
