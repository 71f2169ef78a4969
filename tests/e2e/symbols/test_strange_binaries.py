"""A binary from a stranger is only data, and what others leave in shared folders is not used."""

import lzma
import os
import struct

import pytest
from debug_data import addr2line, build, function_range, names_in, patch, sections
from harness import NOBODY, SANITIZED, require

CAP = [] if SANITIZED else ["prlimit", f"--as={1 << 30}"]  # ASan reserves terabytes
VERBOSE = {"SONDE_DEBUG": "2"}


def ask(sonde, program, *addresses, **options):
    """Under a cap of 1 GB. Without its limit, each input here would take far more, or hours."""
    return sonde.command(*CAP, "sonde-addr2line", "-f", "-e", program, *map(hex, addresses),
                         **options)


def with_section(sonde, program, name, contents, *options):
    (sonde.dir / "contents").write_bytes(contents)
    sonde.command("objcopy", *options, f"--add-section={name}=contents", program, "changed")
    return sonde.dir / "changed"


@pytest.mark.parametrize("link", ["debuglink", "altlink", "dwo"])
def test_a_link_to_a_pipe_or_a_device_is_not_opened(sonde, link):
    program = build(sonde, "gcc", "plain.c", *["-gsplit-dwarf"] * (link == "dwo"))
    address = function_range(program, "outer").start
    target = sonde.dir / "program-plain.dwo"
    if link == "debuglink":
        program = with_section(sonde, program, ".gnu_debuglink",
                               target.name.encode().ljust(24, b"\0"), "--strip-debug")
    if link == "altlink":
        program = with_section(sonde, program, ".gnu_debugaltlink", bytes(target) + bytes(21))
    for make in os.mkfifo, lambda path: path.symlink_to("/dev/zero"):
        target.unlink(missing_ok=True)
        make(target)
        done = sonde.command(
            require("strace"), "-fqq", "-e", "trace=open,openat", "-o", "calls", "sonde-addr2line",
            "-f", "-e", program, hex(address), env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert done.stdout.startswith("outer\n") and "not a regular file" in done.stderr
        assert f'/{target.name}", O_' not in "".join(
            call for call in (sonde.dir / "calls").open() if "ENOENT" not in call)


def test_a_debug_link_does_not_lead_out_of_the_searched_folders(sonde):
    program = build(sonde, "gcc", "plain.c")
    changed = with_section(sonde, program, ".gnu_debuglink", b"../private/x".ljust(20, b"\0"), "-g")
    assert "private" not in ask(sonde, changed, 0, env=VERBOSE).stderr


def test_a_dwz_link_without_an_id_takes_no_file(sonde):
    private = build(sonde, "gcc", "plain.c", "-Wl,--build-id=none", output="private")
    program = build(sonde, "gcc", "plain.c")
    changed = with_section(sonde, program, ".gnu_debugaltlink", bytes(private) + b"\0")
    assert "has no build id" in ask(sonde, changed, function_range(program, "outer").start).stderr


def test_a_section_that_inflates_without_measure_is_refused(sonde):
    program = build(sonde, "gcc", "plain.c", "-gz")
    patch(program, sections(program)[".debug_info"].offset + 8, struct.pack("<Q", 900 << 20))
    done = ask(sonde, program, function_range(program, "outer").start)
    assert done.stdout.startswith("outer\n") and "would inflate past the limit" in done.stderr


def test_mini_debug_info_that_inflates_without_measure_is_refused(sonde):
    program = build(sonde, "gcc", "plain.c")
    bomb = lzma.compress(bytes(130 << 20), preset=0, check=lzma.CHECK_NONE)
    changed = with_section(sonde, program, ".gnu_debugdata", bomb, "--strip-all")
    assert "more than 128 MB" in ask(sonde, changed, 0).stderr


def test_thousands_of_sections_over_the_same_bytes_are_refused(sonde):
    header = bytearray(build(sonde, "gcc", "plain.c").read_bytes()[:64])
    header[32:48], header[56:64] = struct.pack("<QQ", 0, 64), struct.pack("<4H", 0, 64, 60000, 0)
    note = struct.pack("<IIQQQQIIQQ", 0, 7, 0, 0, 64 * 60001, 12 << 20, 0, 0, 4, 0)
    (sonde.dir / "notes").write_bytes(header + note * 60000 + bytes(12 << 20))
    assert "overlap many times" in ask(sonde, "notes", 0, status=1).stderr


def test_units_that_all_name_one_long_line_program_are_cut_off(sonde):
    units, rows = 2000, 200000
    (sonde.dir / "shared.s").write_text(f"""
        .globl _start
        _start: .skip {rows}
        .section .debug_abbrev
        .byte 1, 0x11, 0, 0x10, 0x17, 0x11, 0x01, 0x12, 0x0b, 0, 0, 0
        .section .debug_info
        at = 0
        .rept {units}
        .long 21; .short 4; .long 0; .byte 8, 1; .long 0; .quad _start + at; .byte 1
        at = at + 1
        .endr
        .section .debug_line
        .long 2f - 0f
        0: .short 4; .long 1f - . - 4; .byte 1, 1, 1, 0, 1, 1, 0; .asciz "a.c"; .byte 0, 0, 0, 0
        1: .byte 0, 9, 2; .quad _start; .fill {rows}, 1, 2; .byte 0, 1, 1
        2:
        """)
    sonde.command("gcc", "-nostdlib", "-static", "shared.s", "-o", "program")
    start = sections(sonde.dir / "program")[".text"].addr
    assert ask(sonde, "program", start + 1).stdout.endswith("a.c:1\n")
    assert "more than the limit" in ask(sonde, "program", *range(start, start + units)).stderr


def test_no_name_or_path_in_a_binary_can_drive_the_terminal(sonde):
    program = build(sonde, "gcc", "plain.c", "-gsplit-dwarf")
    address = hex(function_range(program, "outer").start)
    image = program.read_bytes()
    program.write_bytes(image.replace(b"outer", b"\x1b[2J\a").replace(b"plain", b"\x1b]0;\x9b"))
    for options in [], ["--explain"], ["--explain", "-f", "json"], ["-vvv"]:
        done = sonde.run("symbolize", "-e", program, address, *options)
        shown = done.stdout + done.stderr
        assert "[2J" in shown and "]0;" in shown and shown.replace("\n", "").isprintable()


@pytest.mark.parametrize("name", [b"0x12\0", b"a\n0x1", b"\n:\n:\n"])
def test_no_name_puts_the_addr2line_mapper_out_of_step(sonde, name):
    program = build(sonde, "gcc", "plain.c")
    addresses = [function_range(program, function).start for function in ("outer", "main")]
    program.write_bytes(program.read_bytes().replace(b"outer", name))
    done = sonde.run("symbolize", "--mapper", "addr2line", "-e", program, *map(hex, addresses))
    assert f"\n{addresses[1]:#x} main" in done.stdout


def sound_index(sonde):
    program = build(sonde, "gcc", "plain.c")
    index = sonde.dir / sonde.run("symbols", "index", program).stdout.strip()

    def is_used():
        done = addr2line(sonde, program, function_range(program, "outer"), env=VERBOSE)
        assert "middle" in names_in(done.chains)
        return ": used for " in done.stderr

    assert is_used()
    return index, is_used


def test_an_index_that_others_can_write_or_a_link_to_one_is_not_used(sonde):
    index, is_used = sound_index(sonde)
    index.chmod(0o666)
    assert not is_used()
    index.chmod(0o600)
    index.symlink_to(index.rename(sonde.dir / "elsewhere"))
    assert not is_used()


def test_root_does_not_use_another_users_index_nor_follow_their_links(root_sonde):
    sonde = root_sonde
    index, is_used = sound_index(sonde)
    os.chown(index, NOBODY, NOBODY)
    assert not is_used()

    (sonde.dir / "system").mkdir()
    (sonde.dir / "planted").symlink_to("system")
    os.lchown(sonde.dir / "planted", NOBODY, NOBODY)
    done = sonde.run("symbols", "index", "program", status=1,
                     env={"XDG_CACHE_HOME": str(sonde.dir / "planted")})
    assert "belongs to another user" in done.stderr and not os.listdir(sonde.dir / "system")


def test_settings_that_another_user_put_beside_a_profile_are_not_used(root_sonde):
    sonde = root_sonde
    profile = sonde.record("true").profile
    settings = sonde.dir / f"{profile.name}.symbols"
    settings.write_text("source-path /src=/root\n")
    assert "/src=/root" in sonde.run("symbols", "list", profile).stdout
    os.chown(settings, NOBODY, NOBODY)
    assert "belongs neither to you nor" in sonde.run("symbols", "list", profile, status=1).stderr
    assert "belongs neither to you nor" in sonde.run("report", profile).stderr


def test_saved_settings_cannot_name_a_file_that_never_ends(sonde):
    profile = sonde.record("true").profile
    os.mkfifo(sonde.dir / "pipe")
    (sonde.dir / f"{profile.name}.symbols").write_text(
        "map pipe\nmap /dev/zero\nmap /proc/self/pagemap\ndebug-file pipe\n")
    assert sonde.run("report", profile).stderr.count("drops the setting") == 4
