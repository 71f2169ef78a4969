"""Names from what an ELF file holds besides DWARF."""

import re

import pytest
from harness import require
from symbol_tools import addresses, line_of, names, reasons, symbolize


def library_and_caller(sonde, source, *flags):
    library = sonde.compile(source, "-shared", "-fPIC", *flags, output="libwork.so")
    return library, sonde.compile("symbols/call_work.c", "-L.", "-lwork", "-Wl,-rpath,$ORIGIN")


def test_stripped_function_has_its_own_bounds_and_never_a_neighbours_name(sonde):
    library, program = library_and_caller(
        sonde, "symbols/hidden_neighbour.c", "-fno-toplevel-reorder")
    at = addresses(sonde, library)
    assert at["tiny"] < at["unsized"] < at["hidden"] < at["work"]
    sonde.command("strip", library)

    report = sonde.report(sonde.record(program).profile)
    own = [row for row in report["rows"] if row["module"] == "libwork.so"
           and row["self_share"] > 0.1]
    assert [row["name"] for row in own] == [f"[libwork.so+{at['hidden']:#x}]"]
    assert own[0]["self_share"] > 0.7
    assert reasons(report)["libwork.so"] == "no-symbols"
    assert names(sonde, "-e", library, at["tiny"], at["unsized"]) == ["tiny", "unsized"]


def test_an_exported_label_does_not_name_the_stripped_assembly_after_it(sonde):
    library = sonde.compile("symbols/stripped_assembly.S", "-shared", "-g0", "-Wl,-Bsymbolic",
                            output="libasm.so")
    at = addresses(sonde, library)
    sonde.command("strip", library)
    second, third = (f"[libasm.so+{at[name]:#x}]" for name in ("second", "third"))
    expected = {"exported": "exported", "exported_loop": "exported", "exported_last": "exported",
                "second": second, "second_last": second, "third": third, "third_last": third}
    assert names(sonde, "-e", library, *(at[label] for label in expected)) == [*expected.values()]


def test_code_in_a_second_segment_far_away_is_named(sonde):
    source = "symbols/far_segment.c"
    _, program = library_and_caller(sonde, source, "-Wl,--section-start=.far=0x4000000")
    rows = sonde.report("--by", "line", sonde.record(program).profile)["rows"]
    hot = {row["line"]: row["self_share"] for row in rows[:2]}
    assert hot == pytest.approx({line_of(source, "NEAR"): 0.5, line_of(source, "FAR"): 0.5},
                                abs=0.2)


def test_of_many_libraries_only_the_sampled_are_read(sonde):
    sonde.compile("symbols/bare_library.c", "-c", "-fPIC", output="idle.o")
    idle = [f"./libidle{number}.so" for number in range(40)]
    for library in idle:
        sonde.command("ld", "-shared", "--build-id=uuid", "idle.o", "-o", library)
    sonde.compile("symbols/far_segment.c", "-shared", "-fPIC", output="libwork.so")
    program = sonde.compile("symbols/call_work.c", "-Wl,--no-as-needed,--allow-shlib-undefined",
                            *idle, "./libwork.so")
    log = sonde.record(program, options=["-vv"]).stderr
    read = set(re.findall(r"/([^/\s]+): reading its dwarf", log))
    assert "libidle39.so" in log and "libwork.so" in read
    assert not any(name.startswith("libidle") for name in read)


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_aliases_have_one_stable_name_and_folding_is_flagged(sonde, debug):
    require("ld.lld")
    program = sonde.compile("symbols/same_code.c", debug, "-ffunction-sections", "-fuse-ld=lld",
                            "-Wl,--icf=all")
    at = addresses(sonde, program)
    assert at["twin_a"] == at["twin_b"]
    alias, twin = symbolize(sonde, "-e", program, at["compute"], at["twin_a"])
    assert alias["frames"][-1]["function"] == "compute"
    assert alias["aliases"] == ["reckon", "__compute_impl"] and "folded" not in alias
    shown = twin["frames"][-1]["function"]
    assert {shown, *twin["aliases"]} == {"twin_a", "twin_b"} and twin["folded"]
    assert debug == "-g" or shown == "twin_a"

    rows = sonde.rows(sonde.record(program).profile)
    assert rows["compute"]["self_share"] > 0.25 and not rows["compute"]["folded"]
    assert rows[shown]["self_share"] > 0.25 and rows[shown]["folded"]
    assert twin["aliases"][0] in rows[shown]["aliases"]


def calls_of_main(sonde, program):
    """(symbol that the object file calls, address that the program calls), in order."""
    def calls(path, pattern):
        listing = sonde.command("objdump", "-dr", "--disassemble=main", path).stdout
        return re.findall(pattern, listing)
    wanted = calls("imports.o", r"call.*\n.*R_\w+\s+([\w.]+)")
    targets = calls(program, r"call\s+([0-9a-f]+) <")
    assert len(wanted) == len(targets) >= 4
    return [(name, int(target, 16)) for name, target in zip(wanted, targets)
            if not name.startswith("__x86")]


@pytest.mark.parametrize("flags", [
    "-fuse-ld=bfd", "-fuse-ld=bfd -no-pie", "-fuse-ld=bfd -Wl,-z,now", "-fuse-ld=bfd -Wl,-z,ibtplt",
    "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=lld -Wl,-z,force-ibt", "-fuse-ld=mold",
    "-m32", "-m32 -Wl,-z,ibtplt"])
def test_plt_stubs_are_named_after_what_they_call(sonde, flags):
    linker = re.search(r"ld=(\w+)", flags)
    require(f"ld.{linker[1] if linker else 'bfd'}")
    machine = [flag for flag in flags.split() if flag == "-m32"]
    sonde.compile("symbols/imports.c", "-c", "-O0", *machine, output="imports.o")
    sonde.command("gcc", "imports.o", "-o", "imports", *flags.split())
    for name, target in calls_of_main(sonde, "imports"):
        found = names(sonde, "-e", "imports", target, target + 5)
        assert found == [f"{name}@plt"] * 2


def test_stubs_of_a_static_program_are_named_after_their_indirect_functions(sonde):
    sonde.compile("symbols/imports.c", "-c", "-O0", output="imports.o")
    sonde.command("gcc", "-static", "imports.o", "-o", "imports")
    target = dict(calls_of_main(sonde, "imports"))["chosen"]
    assert names(sonde, "-e", "imports", target) == ["chosen@plt"]


def test_the_binding_half_of_an_ibt_stub_is_named_too(sonde):
    program = sonde.compile("symbols/imports.c", "-Wl,-z,ibtplt")
    sections = sonde.command("readelf", "-SW", program).stdout
    start = {name: int(address, 16) for name, address in
             re.findall(r" (\.plt\S*)\s+PROGBITS\s+(\w+)", sections)}
    called = names(sonde, "-e", program, start[".plt.sec"], start[".plt.sec"] + 16)
    assert all(name.endswith("@plt") for name in called)
    assert names(sonde, "-e", program, start[".plt"], start[".plt"] + 16,
                 start[".plt"] + 32) == [".plt", *called]


@pytest.mark.parametrize("flags", [[], ["-mbranch-protection=bti"]], ids=["plain", "bti"])
def test_aarch64_functions_and_stubs(sonde, flags):
    require("ld.lld")
    source = "symbols/bare_library.c"
    library = sonde.compile(source, "--target=aarch64-linux-gnu", "-shared", "-fPIC", "-nostdlib",
                            "-fuse-ld=lld", *flags, compiler="clang")
    listing = sonde.command(require("llvm-objdump-19"), "-d", library).stdout
    calls = re.findall(r"(\w+):.*bl\s+(0x\w+)", listing)
    assert names(sonde, "-e", library, *(target for _, target in calls)) == [
        "imported_one@plt", "imported_two@plt"]
    frame = symbolize(sonde, "-e", library, calls[0][0])[0]["frames"][0]
    assert (frame["function"], frame["line"]) == ("exported", line_of(source, "BODY"))


@pytest.mark.parametrize("flags", ["-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv", "-m32"])
def test_dynamic_symbols_are_found_without_section_headers(sonde, flags):
    library = sonde.compile("symbols/same_code.c", "-shared", "-fPIC", flags)
    at = addresses(sonde, library)
    image = bytearray(library.read_bytes())
    offset, count = (0x20, 0x30) if flags == "-m32" else (0x28, 0x3c)
    image[offset:offset + 4] = image[count:count + 4] = bytes(4)
    library.write_bytes(image)
    wanted = ["compute", "twin_a", "twin_b", "main"]
    assert names(sonde, "-e", library, *(at[name] + 1 for name in wanted)) == wanted


def test_mini_debug_info_adds_to_the_dynamic_symbols(sonde):
    library = sonde.compile("symbols/far_segment.c", "-shared", "-fPIC")
    at = addresses(sonde, library)
    sonde.command("objcopy", "--only-keep-debug", library, "mini")
    sonde.command("objcopy", "--strip-all", "--keep-symbol=near_spin", "mini")
    sonde.command(require("xz"), "mini")
    sonde.command("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", library)
    answers = symbolize(sonde, "-e", library, at["near_spin"] + 1, at["work"])
    assert [(answer["frames"][0]["function"], answer["provider"]) for answer in answers] == [
        ("near_spin", "minidebuginfo"), ("work", "dynsym")]

    (sonde.dir / "cut.xz").write_bytes((sonde.dir / "mini.xz").read_bytes()[:-40])
    sonde.command("objcopy", "--update-section", ".gnu_debugdata=cut.xz", library)
    done = sonde.run("symbolize", "-e", library, hex(at["near_spin"]), hex(at["work"]))
    assert "work" in done.stdout and "near_spin" not in done.stdout
    assert done.stderr.count("damaged xz data") == 1


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_a_cold_part_has_the_name_of_its_function(sonde, debug):
    program = sonde.compile("symbols/names.cc", debug)
    parts = [address for name, address in addresses(sonde, program).items() if "step" in name]
    assert len(parts) == 2
    assert names(sonde, "-e", program, *parts) == ["solver::Grid<int>::step(int) const"] * 2


@pytest.mark.parametrize("source, flags, fragment, name", [
    ("names.f90", [], "relax", "heat_flow::relax"),
    ("names.rs", [], "advance", "names::physics::advance"),
    ("names.rs", ["-Csymbol-mangling-version=v0"], "advance", "names::physics::advance"),
])
def test_names_read_as_in_the_source_with_and_without_debug_information(
        sonde, source, flags, fragment, name):
    program = sonde.compile(f"symbols/{source}", *flags)
    address = next(address for symbol, address in addresses(sonde, program).items()
                   if fragment in symbol and ("MOD" in symbol or "physics" in symbol))
    assert names(sonde, "-e", program, address) == [name]
    sonde.command("strip", "--strip-debug", program)
    assert names(sonde, "-e", program, address) == [name]


def test_in_the_vdso_alone_a_jumps_target_has_the_name_of_the_jump(sonde):
    library = sonde.compile("symbols/jump_only.S", "-shared", "-nostdlib", output="lib.so")
    body = addresses(sonde, library)["body"]
    sonde.command("strip", library)
    sonde.command("cp", library, "[vdso]")
    assert names(sonde, "-e", "[vdso]", body + 1) == ["clock_gettime"]
    assert names(sonde, "-e", library, body + 1) == [f"[lib.so+{body:#x}]"]


def test_kernel_frames_are_named_from_kallsyms(root_sonde):
    with open("/proc/kallsyms") as listing:
        if not int(listing.readline().split()[0], 16):
            pytest.skip("the kernel hides its addresses")
    profile = root_sonde.record(*"dd if=/dev/urandom of=/dev/null bs=1M count=100".split()).profile
    kernel = [row for row in root_sonde.report(profile)["rows"] if row["module"] == "[kernel]"]
    if not kernel:
        pytest.skip("the kernel cannot be sampled here")
    assert any(row["name"] == "vfs_read" and row["total_share"] > 0.5 for row in kernel)
