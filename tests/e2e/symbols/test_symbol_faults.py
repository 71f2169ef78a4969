"""The symbolizer when its files change under it, and when memory, descriptors or disk run out."""

import os
import subprocess

import pytest
from debug_data import (LIBC, as_input, build, build_id_path, code_addresses, function_range,
                        libc_debug_file)
from faults import failing_allocations, failing_writes
from harness import SANITIZED, require
from symbol_tools import stripped

ASKERS = {"symbolize": ["sonde", "symbolize"], "addr2line": ["sonde-addr2line", "-psC", "-f"]}
NO_CACHE = {"SONDE_NO_CACHE": "1"}


def truncate(path):
    os.truncate(path, 0)


def overwrite(path):
    """As `cp` does, with a build of the same size and other names."""
    times = path.stat()
    path.write_bytes(path.read_bytes().replace(b"outer", b"wrong"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns + 10**9))


@pytest.mark.parametrize("asker, victim, change", [
    *((asker, "program", change) for asker in ASKERS for change in (truncate, overwrite)),
    ("symbolize", "program.debug", truncate), ("symbolize", "program.debug", overwrite),
    ("addr2line", "program-plain.dwo", truncate), ("addr2line", "home/.cache/*/*/*", truncate)])
def test_a_file_that_changes_while_it_is_mapped_gives_one_message(sonde, asker, victim, change):
    program = build(sonde, "gcc", "plain.c", *["-gsplit-dwarf"] * victim.endswith(".dwo"))
    question = as_input([function_range(program, "outer").start])
    if victim.endswith(".debug"):
        sonde.command("mv", stripped(sonde, program), ".")
    if victim.startswith("home"):
        sonde.run("symbols", "index", program)
    [victim] = sonde.dir.glob(victim)
    with sonde.start(*ASKERS[asker], "-e", program, stdin=subprocess.PIPE) as process:
        process.stdin.write(question)
        process.stdin.flush()
        assert "outer" in process.stdout.readline()
        change(victim)
        output, messages = process.communicate(question)
    assert (process.returncode, output) == (1, "")
    [message] = messages.splitlines()
    assert f"{victim.name} was truncated" in message


def test_a_file_that_is_replaced_goes_on_being_answered(sonde):
    program = build(sonde, "gcc", "plain.c")
    question = as_input([function_range(program, "outer").start])
    with sonde.start("sonde", "symbolize", "-e", program, stdin=subprocess.PIPE) as process:
        process.stdin.write(question)
        process.stdin.flush()
        first = process.stdout.readline()
        build(sonde, "g++", "shapes.cc", "area.cc", output="other").rename(program)
        assert process.communicate(question) == (first, "")


@pytest.fixture(scope="module")
def spread_out(module_sonde):
    """A C++ program whose debug data is compressed, apart, and partly in .dwo files."""
    program = build(module_sonde, "g++", "shapes.cc", "area.cc", "-gsplit-dwarf", "-gz")
    addresses = [hex(address) for address in code_addresses(program)[::5]]
    module_sonde.command("mv", stripped(module_sonde, program), ".")
    return module_sonde, ["-e", program, *addresses]


@pytest.mark.parametrize("words", [["sonde", "symbolize", "-f", "json"],
                                   ["sonde-addr2line", "-Cfi"]], ids=list(ASKERS))
def test_no_failed_allocation_changes_an_answer_unannounced(spread_out, words):
    sonde, question = spread_out
    clean = sonde.command(*words, *question).stdout
    for done in failing_allocations(sonde, *words[1:], *question, program=words[0], limit=40):
        # Without any memory, not even a message can be put together.
        assert (done.stdout == clean or "memory" in done.stderr
                or "FAIL_ON" in done.fault and done.returncode), (done.fault, done.stderr)


def test_no_failed_allocation_or_write_leaves_a_poorer_index(spread_out):
    sonde, question = spread_out
    ask = "symbolize", "-f", "json", *question
    clean = sonde.run(*ask).stdout
    cache = {"XDG_CACHE_HOME": str(sonde.dir / "cache")}
    for failing in failing_allocations, failing_writes:
        for done in failing(sonde, "symbols", "index", question[1], env=cache):
            assert done.returncode == 0 or len(done.stderr.splitlines()) == 1, done.fault
            assert sonde.run(*ask, env=cache).stdout == clean, done.fault
            assert not list(sonde.dir.glob("cache/*/*/*.new-*"))


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need descriptors of their own")
def test_one_free_descriptor_is_enough(spread_out):
    sonde, question = spread_out
    words = "sonde-addr2line", "-Cfi", *question
    assert sonde.command("prlimit", "--nofile=4", *words).stdout == sonde.command(*words).stdout


def test_a_read_only_home_costs_nothing_but_saving(sonde):
    libc_debug_file()
    ask = {"input": as_input(code_addresses(LIBC))}
    clean = sonde.run("symbolize", "-e", LIBC, env=NO_CACHE, **ask)
    (sonde.dir / "home").chmod(0o555)
    done = sonde.run("symbolize", "-e", LIBC, **ask)
    assert (done.stdout, done.stderr) == (clean.stdout, clean.stderr)
    for action in ["index", LIBC], ["add", "--debug-dir", "."]:
        [message] = sonde.run("symbols", *action, status=1).stderr.splitlines()
        assert "Permission denied" in message


def test_a_full_cache_disk_costs_only_speed(sonde):
    libc_debug_file()
    if sonde.command(require("unshare"), "-rm", "true", status=None).returncode:
        pytest.skip("this user may not make namespaces")
    addresses = as_input(code_addresses(LIBC))
    clean = sonde.command("sonde-addr2line", "-e", LIBC, env=NO_CACHE, input=addresses).stdout
    done = sonde.command("unshare", "-rm", "sh", "-c", f"""
        mount -t tmpfs -o size=256k none home || exit 77
        sonde-addr2line -e {LIBC} && ! sonde symbols index {LIBC} && find home -size +1k -type f
        """, input=addresses, status=None)
    if done.returncode == 77:
        pytest.skip("a user namespace may not mount a tmpfs")
    assert (done.returncode, done.stdout) == (0, clean)
    [message] = done.stderr.splitlines()
    assert "No space left on device" in message


@pytest.mark.parametrize("asker", ASKERS)
def test_a_full_output_disk_gives_one_message(spread_out, asker):
    sonde, question = spread_out
    with open("/dev/full", "w") as full:
        done = sonde.command(*ASKERS[asker], *question, stdout=full, status=1)
    [message] = done.stderr.splitlines()
    assert "No space left on device" in message


def test_a_missing_binary_with_a_damaged_debug_file_is_still_reported(sonde):
    program = sonde.compile("two_loops.c", "-g0")
    profile = sonde.record(program).profile
    damaged = sonde.dir / "debug" / build_id_path(program)
    damaged.parent.mkdir(parents=True)
    damaged.write_text("no ELF file")
    program.unlink()
    assert "not an ELF file" in sonde.run("report", "-vv", "--debug-dir", "debug", profile).stderr
