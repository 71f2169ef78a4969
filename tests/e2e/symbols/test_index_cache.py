"""The index cache may only ever cost or save time."""

import os
import resource
import shutil

import pytest
from debug_data import (LIBC, addr2line, build, code_addresses, libc_debug_file, patch, symbolize)

VERBOSE = {"SONDE_DEBUG": "2"}
NO_CACHE = {"SONDE_NO_CACHE": "1"}


def indexes(sonde):
    return [path for path in sonde.dir.glob("home/.cache/sonde/index/*") if path.suffix != ".usage"]


def used_index(done):
    return ": used for " in done.stderr


@pytest.fixture
def libc_addresses():
    libc_debug_file()
    return code_addresses(LIBC, 10000)


@pytest.mark.parametrize("compiler, sources", [
    ("g++", ["shapes.cc", "area.cc"]), ("clang++", ["shapes.cc", "area.cc", "-gsplit-dwarf"]),
    ("gfortran", ["solver.f90"])])
def test_an_index_gives_the_same_answers(sonde, compiler, sources):
    program = build(sonde, compiler, *sources)
    addresses = code_addresses(program)

    def demangled(*_, **options):
        return sonde.command("sonde-addr2line", "-Cfi", "-e", program, *map(hex, addresses),
                             **options)

    askers = addr2line, demangled, symbolize
    before = [ask(sonde, program, addresses).stdout for ask in askers]
    assert not indexes(sonde), "a small program is not worth an index"
    sonde.run("symbols", "index", program)
    after = [ask(sonde, program, addresses, env=VERBOSE) for ask in askers]
    assert [done.stdout for done in after] == before
    assert all(map(used_index, after))
    assert not used_index(addr2line(sonde, program, addresses, env=VERBOSE | NO_CACHE))


def test_a_large_batch_leaves_an_index(sonde, libc_addresses):
    truth = addr2line(sonde, LIBC, libc_addresses, env=NO_CACHE).stdout
    assert not indexes(sonde)
    assert addr2line(sonde, LIBC, libc_addresses).stdout == truth
    again = addr2line(sonde, LIBC, libc_addresses, env=VERBOSE)
    assert used_index(again) and again.stdout == truth


def test_small_questions_add_up_to_an_index(sonde, libc_addresses):
    used = [used_index(addr2line(sonde, LIBC, [address], env=VERBOSE))
            for address in libc_addresses[:5]]
    assert not used[1] and used[-1]


def test_a_rebuilt_program_is_not_answered_from_its_old_index(sonde):
    # Same path, size, time of modification and build id: only the contents differ.
    program = build(sonde, "gcc", "plain.c")
    sonde.run("symbols", "index", program)
    times = program.stat()
    patch(program, program.read_bytes().index(b"middle\0"), b"center")
    os.utime(program, ns=(times.st_atime_ns, times.st_mtime_ns))
    output = addr2line(sonde, program, code_addresses(program)).stdout
    assert "center" in output and "middle" not in output
    sonde.run("symbols", "index", program)
    assert len(indexes(sonde)) == 1


def test_incomplete_debug_data_is_not_indexed(sonde):
    program = build(sonde, "gcc", "plain.c", "-gsplit-dwarf")
    next(sonde.dir.glob("*.dwo")).unlink()
    assert ".dwo is missing" in sonde.run("symbols", "index", program, status=1).stderr
    assert not indexes(sonde)


def test_damage_anywhere_in_an_index_changes_no_answer(sonde):
    program = build(sonde, "g++", "shapes.cc", "area.cc")
    addresses = code_addresses(program)
    truth = addr2line(sonde, program, addresses).stdout
    sonde.run("symbols", "index", program)
    [index] = indexes(sonde)
    sound, owner = index.read_bytes(), index.stat().st_uid
    for place in range(0, len(sound), len(sound) // 30):
        for damaged in sound[:place], sound[:place] + b"\x55" * 8 + sound[place + 8:]:
            index.write_bytes(damaged)
            os.chown(index, owner, -1)
            done = addr2line(sonde, program, addresses, env=VERBOSE)
            assert done.stdout == truth and "damaged" in done.stderr


def test_a_hundred_processes_at_once(sonde):
    program = build(sonde, "g++", "shapes.cc", "area.cc")
    addresses = [hex(address) for address in code_addresses(program)[::4]]
    ask = ["sonde-addr2line", "-fi", "-e", program, *addresses]
    truth = sonde.command(*ask).stdout
    crowd = [sonde.start(*(ask if i % 2 else ["sonde", "symbols", "index", program]))
             for i in range(100)]
    outputs = [process.communicate()[0] for process in crowd]
    assert {process.returncode for process in crowd} == {0}
    assert set(outputs[1::2]) == {truth}
    assert len(indexes(sonde)) == 1


def test_the_least_recently_used_index_makes_room(sonde):
    for name in "abc":
        shutil.copyfile(libc_debug_file(), sonde.dir / name)
    sonde.run("symbols", "index", "a")
    limit = int(2.7 * indexes(sonde)[0].stat().st_size) >> 20
    sonde.run("symbols", "index", "b")
    for index in indexes(sonde):
        os.utime(index, (0, 0))
    assert used_index(addr2line(sonde, "a", [0], env=VERBOSE))
    sonde.run("symbols", "index", "c", env={"SONDE_CACHE_MB": str(limit)})
    assert [used_index(addr2line(sonde, name, [0], env=VERBOSE)) for name in "abc"] == [
        True, False, True]


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))


@pytest.mark.parametrize("options", [
    {"env": {"XDG_CACHE_HOME": "/proc/unwritable"}}, {"env": {"SONDE_CACHE_MB": "1"}},
    {"env": {"HOME": ""}}, {"preexec_fn": limit_file_size}])
def test_an_unusable_cache_goes_unnoticed(sonde, libc_addresses, options):
    done = addr2line(sonde, LIBC, libc_addresses, **options)
    assert (done.stdout, done.stderr) == (
        addr2line(sonde, LIBC, libc_addresses, env=NO_CACHE).stdout, "")
    assert not indexes(sonde)
    sonde.run("symbols", "index", LIBC, status=1, **options)
