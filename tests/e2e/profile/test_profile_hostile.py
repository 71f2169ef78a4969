"""A stranger's profile is only data, and what is past a limit is refused within 1 GB."""

import ctypes
import os
import re
import struct

import pytest

import synthetic
from harness import SANITIZED, require
from pages import contents
from synthetic import BLOCKED, Frame, Synthetic, checksum, chunk, rows_chunk, varint

# An escape sequence, its C1 form as a character and as a byte, and two changes of direction.
NASTY = "\x1b[2J\u009b2J\u202e\u2067".encode() + b"\x9b2J"
ACTS_ON_A_TERMINAL = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
ROWS = synthetic.ROWS_IN_A_CHUNK


def capped(sonde, data, status):
    (sonde.dir / "p.sonde").write_bytes(data)
    cap = [] if SANITIZED else [require("prlimit"), f"--as={1 << 30}"]
    return sonde.command(*cap, sonde.path, "report", "p.sonde", status=status)


def packed(kind, content):
    """A chunk that is compressed, and padded with a skippable frame to what the format allows."""
    room = ctypes.create_string_buffer(len(content) + 1000)
    size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(room, len(room), content, len(content), 1)
    padding = max(len(content) // 256 - size, 0)
    stored = room.raw[:size] + struct.pack("<II", 0x184d2a50, padding) + bytes(padding)
    head = b"SNDC" + struct.pack("<HHII", kind, 3, len(stored), len(content)) + checksum(stored)
    return head + checksum(head) + stored


def rising(first):
    return struct.pack("<BI", 1, len(values := varint(2 * first) + b"\2" * (ROWS - 1))) + values


def all_of(value):
    return struct.pack("<BI", 0, len(values := varint(value) * ROWS)) + values


def more_stacks(profile, chunks, frame, parents):
    first = len(profile.tables[synthetic.STACKS])
    return profile.bytes() + b"".join(
        chunk(synthetic.STACKS, varint(ROWS) + rising(row) + parents(row) + all_of(frame))
        for row in range(first, first + chunks * ROWS, ROWS))


def inlined(levels):
    return Synthetic().add(["main", *(Frame(f"f{i}", inlined=True) for i in range(levels - 1))])


def a_shared_long_name():
    profile = Synthetic()
    for line in range(1, 400):
        profile.add([Frame("x" * 1_000_000, declared=line)])
    return profile.bytes()


PAST_LIMITS = {
    "name": (lambda: Synthetic().add("x" * (2**20 + 1)).bytes(), "longer than the limit"),
    "inlining": (lambda: inlined(1025).bytes(), "limit of 1024 levels"),
    "depth": (lambda: more_stacks(Synthetic().add("f"), 128, 0, rising), "limit of 2097152 frames"),
    "inlined-calls": (lambda: more_stacks(inlined(1024), 4, 0, rising), "unpacks to more"),
    "shared-name": (a_shared_long_name, "unpacks to more"),
    "totals": (lambda: Synthetic().add("f").bytes() + 3000 * packed(
        synthetic.TOTALS, varint(ROWS) + all_of(0)), "unpacks to more"),
}


@pytest.mark.parametrize("case", PAST_LIMITS)
def test_past_a_limit_a_profile_is_refused_by_name(sonde, case):
    make, cause = PAST_LIMITS[case]
    done = capped(sonde, make(), status=1)
    assert done.stdout == "" and len(done.stderr.splitlines()) == 1
    assert "p.sonde" in done.stderr and cause in done.stderr


def test_up_to_the_limits_a_profile_is_reported(sonde):
    assert "100.0%" in capped(sonde, inlined(1024).add("x" * 2**20, 0).bytes(), status=0).stdout


def test_a_chunk_that_claims_gigabytes_is_only_damage(sonde):
    head = b"SNDC" + struct.pack("<HHII", synthetic.STRINGS, 3, 1, 2**32 - 1) + checksum(b"x")
    done = capped(sonde, Synthetic().add("solve").bytes() + head + checksum(head) + b"x", status=0)
    assert "is damaged" in done.stderr and "solve" in done.stdout


def test_a_million_equal_rows_take_no_longer_than_different_ones(sonde):
    profile = Synthetic().add("solve", state=BLOCKED)
    data = profile.bytes()
    first = len(profile.tables[synthetic.STRINGS])
    data += chunk(synthetic.STRINGS, varint(first) + b"a\0" * 10**6)
    assert "solve" in capped(sonde, data, status=0).stdout


def test_no_text_of_a_profile_acts_on_the_terminal_even_in_a_message(sonde):
    source = os.fsencode(sonde.dir) + b"/" + NASTY + b".c"
    with open(source, "wb") as file:
        file.write(NASTY + b"\n")
    profile = Synthetic(command=NASTY, job=NASTY)
    for file in source, source + b"/gone.c":
        profile.add([Frame(b"solve<" + NASTY + b">", 1, module=NASTY, file=file)], name=NASTY,
                    state=BLOCKED, syscall=NASTY)
    profile.row(synthetic.NOTES, 0, *[profile.text(NASTY)] * 3)
    profile.mark(NASTY, begin=True)
    name = os.fsdecode(NASTY + b".sonde")
    (sonde.dir / name).write_bytes(profile.bytes() + rows_chunk(synthetic.STACKS, [(0, 0, 0)]))
    for status, *words in [
            (0, "report"), (0, "report", "--by=process"), (0, "report", "--by=thread", "-f", "csv"),
            (0, "report", "--graph", "-f", "json"), (0, "annotate", "solve"),
            (0, "annotate", "-d", "solve"), (0, "diff", name), (0, "view", "-vvv"),
            (0, "merge", "-v", "-o", "merged"), (1, "annotate", "slove"),
            (1, "report", "--focus=slove"), (1, "report", "--thread=x"),
            (1, "report", "--region=x"), (1, "report", "--module=x")]:
        done = sonde.run(*words, name, status=status, errors="strict")
        shown = done.stdout + done.stderr
        assert r"\x1b[2J" in shown and not ACTS_ON_A_TERMINAL.search(shown), words


def test_a_fifo_or_device_that_a_profile_names_is_not_read(sonde):
    os.mkfifo(sonde.dir / "pipe.c")
    (sonde.dir / "zero.c").symlink_to("/dev/zero")
    for name in "pipe.c", "zero.c":
        profile = Synthetic().add([Frame("solve", file=str(sonde.dir / name))])
        profile.tables[synthetic.MODULES] = {(profile.text(str(sonde.dir / name)),): 0}
        path = profile.write(sonde.dir / "p.sonde")
        for options in [], ["-d"]:
            listing = sonde.run("annotate", *options, "solve", path).stdout
            assert f"{name} does not look like a source file" in listing
        assert "source file" not in sonde.run("view", "-o", "page.html", path).stderr


def test_annotate_names_the_file_that_a_link_led_to(sonde):
    (sonde.dir / "private.c").write_text("secret\n")
    (sonde.dir / "plain.c").symlink_to("private.c")
    profile = Synthetic().add([Frame("solve", 1, file=str(sonde.dir / "plain.c"))])
    listing = sonde.run("annotate", "solve", profile.write(sonde.dir / "p.sonde")).stdout
    assert listing.index("private.c") < listing.index("secret")


def test_a_page_does_not_tell_which_other_files_exist(sonde):
    profile = Synthetic().add([Frame("solve", 1, file=str(sonde.dir / "key"))])
    profile.write(sonde.dir / "p.sonde")
    sonde.run("view", "-o", "absent.html", "p.sonde")
    (sonde.dir / "key").touch()
    sonde.run("view", "-o", "present.html", "p.sonde")
    assert contents(sonde.dir / "absent.html") == contents(sonde.dir / "present.html")


def test_a_link_beside_a_profile_does_not_choose_where_its_page_goes(sonde):
    sonde.command("sh", "-c", "echo mine > home/.profile; ln -s home/.profile p.sonde.html")
    done = sonde.run("view", Synthetic().add("solve").write(sonde.dir / "p.sonde"), status=1)
    assert "p.sonde.html is not a plain file" in done.stderr
    assert (sonde.dir / "home" / ".profile").read_text() == "mine\n"


def test_nothing_that_a_profile_names_is_run_or_written(sonde):
    trap = sonde.dir / "trap"
    trap.write_text("#!/bin/sh\ntouch ran\n")
    trap.chmod(0o755)
    profile = Synthetic(command=f"{trap}; $({trap})", job="../job")
    profile.add([Frame(f"`{trap}`", module=f"..{trap}", file=f"|{trap} .c"), "solve"])
    profile.write(sonde.dir / "p.sonde")
    before = set(sonde.dir.rglob("*"))
    for words in ["report"], ["annotate", "-d", "solve"], ["view"], ["merge", "-o", "merged"]:
        sonde.run(*words, "p.sonde")
    assert {path.name for path in set(sonde.dir.rglob("*")) - before} == {"p.sonde.html", "merged"}
