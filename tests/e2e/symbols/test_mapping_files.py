"""nm listings and perf maps, by themselves and applied to profiles."""

import os
import shutil
from pathlib import Path

import pytest
from harness import public_data
from symbol_tools import addresses, names, reasons, symbolize


def write(sonde, name, text):
    (sonde.dir / name).write_bytes(text.encode())
    return name


def maps(*files):
    return [word for file in files for word in ("--map", file)]


def public_maps(sonde, *files):
    for file in files:
        shutil.copyfile(public_data(file), sonde.dir / Path(file).name)
    return maps(*(Path(file).name for file in files))


@pytest.mark.parametrize("flags", [[], ["-C"], ["-S"], ["-n"], ["-S", "-C", "-n"], ["-l"]])
def test_every_form_of_nm_output_gives_the_same_names(sonde, flags):
    program = sonde.compile("symbols/names.cc", "-O1")
    at = addresses(sonde, program, "-C")
    write(sonde, "list", sonde.command("nm", *flags, program).stdout)
    wanted = ["main", "solver::Grid<int>::step(int) const"]
    done = sonde.run("symbolize", "--map", "list", *(hex(at[name] + 3) for name in wanted))
    assert [line.split(" ", 1)[1] for line in done.stdout.splitlines()] == [
        f"{name}+0x3" for name in wanted]
    assert done.stderr == ""


@pytest.mark.parametrize("flags", [[], ["-S"], ["-n"]])
def test_decimal_addresses_are_not_taken_for_hexadecimal(sonde, flags):
    program = sonde.compile("symbols/names.cc", "-O1")
    write(sonde, "list", sonde.command("nm", "-td", *flags, program).stdout)
    done = sonde.run("symbolize", "--map", "list", "4500", status=1)
    assert "list" in done.stderr and "decimal" in done.stderr and not done.stdout


@pytest.mark.parametrize("step", [1, 10, 100])
def test_hexadecimal_addresses_need_no_letter(sonde, step):
    write(sonde, "list", "".join(f"{1000 + step * n:016} T f{n}\n" for n in range(50)))
    assert names(sonde, "--map", "list", int(str(1000 + step * 7), 16)) == ["f7"]


@pytest.mark.parametrize("flags", [[], ["-S"]])
def test_thread_local_variables_do_not_name_code(sonde, flags):
    write(sonde, "tls.c", "int work(int n) { return n * n; }\nint last(void) { return 0; }\n"
          + "".join(f"__thread char local{number}[4];\n" for number in range(20000)))
    sonde.command("gcc", "-shared", "-fPIC", "-fvisibility=hidden", "-o", "tls.so", "tls.c")
    write(sonde, "list", sonde.command("nm", *flags, "tls.so").stdout)
    work = addresses(sonde, "tls.so")["work"]
    assert work < 4 * 20000
    assert names(sonde, "--map", "list", *range(work, work + 8)) == ["work"] * 8


def test_perf_map_ranges_are_half_open_and_nest(sonde):
    write(sonde, "m", "1000 100 outer\n1010 10 inner one\n2000 40 stale\n2000 20 fresh\n")
    assert names(sonde, "--map", "m", 0xfff, 0x1000, 0x1010, 0x101f, 0x1020, 0x10ff, 0x1100,
                 0x2000, 0x2020) == [
        None, "outer", "inner one", "inner one", "outer", "outer", None, "fresh", None]


@pytest.mark.parametrize("text", [
    "ab00 2f first one\nac00 b second\n",
    "AB00 2F first one\nAC00 B second",
    "0xab00\t0x2f\tfirst one\r\n\r\n  0XAC00   0xB  second \r\n",
    "\ufeffab00 2f first one\nac00 b second\n",
    "Symbols of my JIT\nSTART SIZE NAME\n-----\nab00 2f first one\n# more\nac00 b second\n",
    "\nmain.o:\n0000ab00 0000002f T first one\n         U puts\n0000ac00 0000000b b second\n",
])
def test_a_map_may_be_written_in_many_ways(sonde, text):
    write(sonde, "m", text)
    assert names(sonde, "--map", "m", 0xab2e, 0xab2f, 0xac0a, 0xac0b) == [
        "first one", None, "second", None]
    assert sonde.run("symbolize", "--map", "m", "ab00").stderr == ""


def test_bad_lines_are_counted_and_the_first_is_named(sonde):
    write(sonde, "m", "1000 10 a\n\n1010 zz b\n1020 10 c\n1ffffffffffffffff 1 d\n")
    done = sonde.run("symbolize", "--map", "m", "1020")
    assert done.stdout == "0x1020 c\n"
    assert "m: skipped 2 bad lines, the first at line 3" in done.stderr


@pytest.mark.parametrize("content, cause", [
    (b"", "empty"), (b"no symbols here\n", "no line reads"), (b"\x7fELF\0", "ELF file"),
    ("1000 10 a\n".encode("utf-16"), "UTF-16")])
def test_a_map_without_a_usable_line_is_refused_by_name(sonde, content, cause):
    (sonde.dir / "odd.map").write_bytes(content)
    done = sonde.run("symbolize", "--map", "odd.map", "1000", status=1)
    assert "odd.map" in done.stderr and cause in done.stderr and not done.stdout


@pytest.mark.parametrize("given, applies", [
    ("jit-7.map", True), ("jit-8.map", False), ("my-3-app-7.txt", True), ("libc-2.31.map", True),
    ("windows95.map", True), ("jit-99999999999.map", True), ("jit-8.map@7", True),
    ("jit-7.map@8", False), ("jit-8.map@all", True), ("user@host.map", True)])
def test_a_files_name_or_an_explicit_pid_says_whose_it_is(sonde, given, applies):
    write(sonde, given if "host" in given else given.split("@")[0], "1000 10 f\n")
    assert names(sonde, "--map", given, "--pid", "7", 0x1000) == ["f" if applies else None]


def test_a_processes_own_map_comes_before_a_closer_global_one(sonde):
    files = maps(write(sonde, "all.map", "1080 10 global\n2000 10 elsewhere\n"),
                 write(sonde, "own-7.map", "1000 100 own\n"))
    assert names(sonde, *files, "--pid", "7", 0x1080, 0x2000) == ["own", "elsewhere"]
    assert names(sonde, *files, 0x1080) == ["global"]


def test_between_a_map_and_the_binary_the_closest_base_wins(sonde):
    program = sonde.compile("symbols/two_callers.c")
    heavy = addresses(sonde, program)["heavy"]
    write(sonde, "m", f"{heavy:x} 8 same base\n{heavy + 8:x} 4 part of it\n")
    tie, closer = symbolize(sonde, "-e", program, "--map", "m", heavy, heavy + 8)
    assert (tie["frames"][-1]["function"], tie["provider"]) == ("heavy", "dwarf")
    assert (closer["frames"][-1]["function"], closer["provider"]) == ("part of it", "perf-map")
    assert closer["frames"][0]["line"]


NM, OWN, SIZED = "nm-output-example", "symbol-123.map", "withsize-123.map"


@pytest.mark.parametrize("files, pid, expected", [
    ([NM], None, {0x601191: "std::__ioinit", 0x601195: "std::__ioinit", 0x400a28: "__FRAME_END__",
                  0x400a30: None, 0x400: None, 0x601048: "data_start", 0x601058: "__TMC_END__",
                  0x600e10: "Average::getTotal()"}),
    (["longOverflow.map"], None, {
        0x0ffffffffffffff0: "Positive long symbol", 0xaffffffffffffff0: "Positive long symbol",
        0xffeeddccbbaa0101: "Overflowing symbol", 0x0ffffffffffffe00: None,
        0xffeeddccbbaa0115: None}),
    ([SIZED], None, {
        0xffeeddccbbaa0102: "Outer function with size", 0xffeeddccbbaa0400: None,
        0xffeeddccbbaa0200: "Outer function with size", 0xff00000000000100: None,
        0xffeeddccbbaa0120: "Inner function with size"}),
    ([NM, OWN, SIZED], None, {0x601050: "__dso_handle",
                              0x400752: "A little bit after nm_ouput's frame_dummy"}),
    ([NM, OWN, SIZED], 1, {0x400752: "frame_dummy", 0xffeeddccbbaa0090: None}),
    ([NM, OWN, SIZED], 123, {0x4005d0: "same address as nm_output",
                             0x400735: "A little bit before nm_ouput's frame_dummy",
                             0xffeeddccbbaa0090: "One huge symbol from nm mapping"}),
    (["symbol123.map"], 1, {2: "same address as nm_output"}),
    (["cyg-profile-mapping.txt"], None, {0x403760: "draw_frame", 0x4045d0: "event_loop"}),
    (["dummy-mapping.txt"], None, {0x403760: "draw_frameB"}),
])
def test_the_look_ups_that_trace_compass_expects(sonde, files, pid, expected):
    given = public_maps(sonde, *(f"tracecompass/{file}" for file in files))
    process = ["--pid", str(pid)] if pid else []
    assert names(sonde, *given, *process, *expected) == list(expected.values())


@pytest.mark.parametrize("file", ["emptyFile", "invalid-cyg-profile-mapping.txt"])
def test_the_files_that_trace_compass_rejects(sonde, file):
    given = public_maps(sonde, f"tracecompass/{file}")
    assert file in sonde.run("symbolize", *given, "2b", status=1).stderr


def test_every_line_of_a_dotnet_perf_map(sonde):
    given = public_maps(sonde, "ddprof/perf-42.map")
    lines = (line.split(None, 2) for line in (sonde.dir / "perf-42.map").read_text().splitlines())
    expected = {start: name.strip() for start, _, name in lines}
    assert len(expected) > 2000
    assert names(sonde, *given, "--pid", "42", input="\n".join(expected)) == list(expected.values())


def test_an_nm_listing_names_a_stripped_pie_even_once_it_is_gone(sonde):
    program = sonde.compile("symbols/two_callers.c", "-pie", "-fPIE")
    write(sonde, "list", sonde.command("nm", program).stdout)
    sonde.command("strip", program)
    profile = sonde.record(program).profile
    for _ in "present", "gone":
        report = sonde.report("--map", "list@two_callers", profile)
        assert [row["name"] for row in report["rows"][:2]] == ["heavy", "light"]
        assert reasons(report)["two_callers"] == "no-debug-info"
        program.unlink(missing_ok=True)
    assert "FILE@MODULE" in sonde.run("report", "--map", "list", profile).stderr
    assert "has no module other" in sonde.run("report", "--map", "list@other", profile).stderr


@pytest.fixture(scope="module")
def two_processes(module_sonde):
    program = module_sonde.compile("symbols/generated.c", "-no-pie")
    shared = addresses(module_sonde, program)["shared"]
    module_sonde.command("strip", program)
    done = module_sonde.record(program)
    return done.profile, shared, *done.stdout.split()


def hot_names(sonde, *arguments):
    return {row["name"] for row in sonde.report(*arguments)["rows"] if row["self_share"] > 0.2}


def test_a_processes_map_names_its_code_alone(module_sonde, two_processes):
    sonde, (profile, shared, parent, child) = module_sonde, two_processes
    assert reasons(sonde.report(profile))["[jit]"] == "no-jit-symbols"
    own = write(sonde, f"app-{child}.map", f"10000000 40 generated\n{shared:x} 100 in_file\n")
    shutil.copyfile(profile, sonde.dir / "applied.sonde")
    sonde.run("symbols", "apply", "applied.sonde", own)
    for arguments in ["--map", own, profile], ["--map", own, "--time", "0-99", profile], [
            "applied.sonde"]:
        assert hot_names(sonde, "--pid", child, *arguments) == {"generated", "in_file"}
        others = hot_names(sonde, "--pid", parent, *arguments)
        assert others and all(name.startswith("[") for name in others)


def test_a_global_map_that_names_several_processes_is_warned_of(module_sonde, two_processes):
    sonde, profile = module_sonde, two_processes[0]
    done = sonde.run("report", "--map", write(sonde, "g.map", "10000000 40 generated\n"), profile)
    assert "generated" in done.stdout
    assert done.stderr.count("g.map names addresses in several processes") == 1
    done = sonde.run("report", "--map", write(sonde, "g-1.map", "10000000 40 alien\n"), profile)
    assert "has no process 1" in done.stderr and "alien" not in done.stdout


def test_record_picks_up_each_processes_perf_map(anyone):
    done = anyone.record(anyone.compile("symbols/generated.c"), "announce")
    parent, child = done.stdout.split()
    for pid in parent, child:
        os.unlink(f"/tmp/perf-{pid}.map")
    assert hot_names(anyone, "--pid", parent, done.profile) == {"code of the parent", "shared"}
    assert hot_names(anyone, "--pid", child, done.profile) == {"code of the child", "shared"}


@pytest.mark.parametrize("plant, objection", [
    ("ln -s $PWD/planted $map", "symbolic link"),
    ("cp planted $map; touch -d yesterday $map", "earlier process"),
    ("cp planted $map; chown 4242 $map", "another user")])
def test_record_does_not_trust_whatever_lies_in_tmp(root_sonde, plant, objection):
    program = root_sonde.compile("symbols/generated.c")
    write(root_sonde, "planted", "10000000 40 planted\n")
    done = root_sonde.record("sh", "-c", f"map=/tmp/perf-$$.map; {plant}; exec {program}")
    os.unlink(f"/tmp/perf-{done.stdout.split()[0]}.map")
    assert objection in done.stderr
    assert "planted" not in root_sonde.rows(done.profile)


def test_debugging_symbols_in_a_listing_name_no_code(sonde):
    (sonde.dir / "lto.nm").write_text(
        "0000000000001008 N \n0000000000001000 T solve\n0000000000001010 N solve.c.5d1e77a0\n"
        "0000000000001040 T main\n")
    done = sonde.run("symbolize", "--map", "lto.nm", "1020")
    assert (done.stdout, done.stderr) == ("0x1020 solve+0x20\n", "")
