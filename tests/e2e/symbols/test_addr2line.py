"""sonde-addr2line beside GNU's."""

import os
import pty
import subprocess

import pytest
from debug_data import as_input, build, function_range, line_of, patch
from harness import require


@pytest.fixture(scope="module")
def user(module_sonde):
    build(module_sonde, "gcc", "plain.c")
    return module_sonde


def assert_same_as_gnu(sonde, *arguments, **options):
    ours = sonde.command("sonde-addr2line", *arguments, **options)
    assert ours.stdout == sonde.command(require("addr2line"), *arguments, **options).stdout
    return ours.stdout


@pytest.mark.parametrize("flags", [
    "", "-a", "-f", "-i", "-s", "-p", "-fp", "-afi", "-apfiCs", "-b elf64-x86-64 -f -r -R",
    "--addresses --functions --inlines --pretty-print --basenames --demangle=auto", "--func"])
def test_output_is_gnus(user, flags):
    program = user.dir / "program"
    addresses = [*function_range(program, "outer"), *function_range(program, "apart"),
                 function_range(program, "_start")[0], function_range(program, "frame_dummy").start,
                 0, 1 << 40]
    assert_same_as_gnu(user, *flags.split(), "-e", program, input=as_input(addresses))


@pytest.mark.parametrize("flags", ["-fi", "-fiC", "-fi --demangle=none"])
def test_cxx_names_are_gnus(sonde, flags):
    # With DWARF 5, binutils 2.40 names the wrong file for a function in a header.
    program = build(sonde, "g++", "shapes.cc", "area.cc", "-O0", "-gdwarf-4")
    addresses = [*function_range(program, "_ZN8geometry9perimeterEl"),
                 function_range(program, "_ZNK12_GLOBAL__N_15ruler7measureEl")[0]]
    assert_same_as_gnu(sonde, *flags.split(), "-e", program, input=as_input(addresses))


def test_spellings_of_addresses(user):
    address = function_range(user.dir / "program", "outer")[0]
    lines = [f"{address:x}", f"0X{address:X}", f"  {address:016x}  junk", f"{address:x}\r", "", ",",
             "outer", "outer+4", "apart+0x2", "missing+1", "f" * 20, f"{address:#x}"]
    assert_same_as_gnu(user, "-af", "-e", "program", input="\n".join(lines))
    assert_same_as_gnu(user, "-af", "-e", "program", f"{address:x}", "outer+4", "0")


def test_offsets_into_a_section(sonde):
    for flags in [], ["-c"]:
        build(sonde, "gcc", "plain.c", *flags)
        section = ".text.apart" if flags else ".text"
        output = assert_same_as_gnu(sonde, "-afi", "-e", "program", "-j", section, "0", "3", "9999")
        assert "plain.c" in output


def test_32_bit_addresses(sonde):
    program = build(sonde, "gcc", "plain.c", "-m32", "-nostdlib", "-Wl,-e,main")
    assert_same_as_gnu(sonde, "-afi", "-e", program,
                       input=as_input(function_range(program, "outer")))


def test_options_from_a_file_and_the_default_program(sonde):
    build(sonde, "gcc", "plain.c", output="a.out")
    (sonde.dir / "options").write_text("-f\n-s 'outer'\n")
    assert assert_same_as_gnu(sonde, "@options").startswith("outer\nplain.c:")


@pytest.mark.parametrize("arguments, cause", [
    (["-e", "absent", "0"], "absent: No such file"), (["-e", "plain.c", "0"], "not an ELF file"),
    (["-e", "program", "-j", ".none", "0"], "cannot find section .none"), (["-z"], "--help")])
def test_failures(user, arguments, cause):
    done = user.command("sonde-addr2line", *arguments, status=1)
    assert cause in done.stderr and done.stdout == ""


def test_each_line_is_answered_before_the_next_is_read(user):
    """As perf drives it: an address, then a comma whose answer marks the end."""
    process = user.start("timeout", 60, "sonde-addr2line", "-e", "program", "-i", "-f",
                         stdin=subprocess.PIPE)
    lines = set()
    for address in function_range(user.dir / "program", "outer"):
        process.stdin.write(f"{address:016x}\n,\n")
        process.stdin.flush()
        for line in iter(process.stdout.readline, "??:0\n"):
            assert line
            lines.add(line.split(" ")[0].strip().rsplit("/")[-1])
    assert process.communicate() == ("", "")
    assert {"inner", f"plain.c:{line_of('plain.c', 'in inner')}"} <= lines


def test_a_large_batch_keeps_its_order_on_any_number_of_cores(user):
    addresses = list(reversed(function_range(user.dir / "program", "outer")))
    once = user.command("sonde-addr2line", "-afi", "-e", "program", input=as_input(addresses))
    (user.dir / "many").write_text(as_input(addresses) * 3000)
    for prefix in [], ["taskset", "-c", min(os.sched_getaffinity(0))]:
        with open(user.dir / "many") as many:
            done = user.command(*prefix, "sonde-addr2line", "-afi", "-e", "program", stdin=many)
        assert (done.stdout == once.stdout * 3000) is True


def test_a_name_cannot_drive_the_terminal(sonde):
    program = build(sonde, "gcc", "plain.c")
    patch(program, program.read_bytes().index(b"middle\0"), b"\x1b[2Jab")
    reader, terminal = pty.openpty()
    sonde.command("sonde-addr2line", "-fis", "-e", program, "apart+0", stdout=terminal)
    os.close(terminal)
    shown = os.read(reader, 4096)
    os.close(reader)
    assert rb"\x1b[2Jab" in shown and b"\x1b" not in shown


def test_perf_report_runs_on_it(sonde):
    program = sonde.compile("dwarf/spin_lines.c")
    if sonde.command(require("perf"), "record", "-B", "-N", "-e", "cpu-clock:u", "-o", "data",
                     program, status=None).returncode:
        pytest.skip("this user may not use perf")
    (sonde.dir / "links").mkdir()
    (sonde.dir / "links/addr2line").symlink_to(sonde.bin / "sonde-addr2line")
    report = [require("perf"), "report", "-i", "data", "--stdio", "--sort", "srcline", "--dsos",
              program.name]

    def rows(**options):
        return [line for line in sonde.command(*report, **options).stdout.splitlines()
                if "spin_lines.c:" in line]

    assert rows(env={"PATH": f"{sonde.dir}/links"}) == rows() != []
