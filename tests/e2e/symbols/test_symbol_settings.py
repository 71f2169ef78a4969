"""Symbols that come after the recording, or from another machine, and settings that last."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from harness import require
from symbol_tools import addresses, build_id, line_of, names, reasons, stripped

SOURCE = "symbols/two_callers.c"


def hottest_line(sonde, *arguments):
    return sonde.report("--by", "line", *arguments)["rows"][0]["line"]


def has_lines(sonde, *arguments):
    return hottest_line(sonde, *arguments) == line_of(SOURCE, "HEAVY")


@pytest.fixture
def bare(sonde):
    """A stripped program, its debug file, and a profile without either names or lines."""
    program = sonde.compile(SOURCE)
    debug = stripped(sonde, program)
    profile = sonde.record(program).profile
    assert reasons(sonde.report(profile))["two_callers"] == "no-symbols"
    return program, debug, profile


def test_a_profile_needs_none_of_its_files(sonde, root_sonde):
    program = root_sonde.compile(SOURCE)
    shutil.copyfile(root_sonde.record(program).profile, sonde.dir / "moved.sonde")
    for path in root_sonde.dir.glob("two_callers*"):
        path.unlink()
    assert has_lines(sonde, "moved.sonde")
    assert sonde.stacks("moved.sonde").share("main", "heavy", "inlined") > 0.5
    assert reasons(sonde.report("moved.sonde")).get("two_callers") in (None, "no-line")


def test_a_debug_file_that_appears_is_used_by_the_next_report(sonde, bare):
    _, debug, profile = bare
    shutil.copy(debug, sonde.dir)
    assert has_lines(sonde, profile)
    assert reasons(sonde.report(profile)).get("two_callers") in (None, "no-line")


def test_options_find_the_debug_file_once_the_program_is_gone(sonde, bare):
    program, debug, profile = bare
    identifier = build_id(sonde, program)
    by_id = sonde.dir / "root/usr/lib/debug/.build-id" / identifier[:2]
    by_id.mkdir(parents=True)
    shutil.copy(debug, by_id / f"{identifier[2:]}.debug")
    program.unlink()
    assert reasons(sonde.report(profile))["two_callers"] == "no-symbols"
    assert has_lines(sonde, "--debug-file", debug, profile)
    assert has_lines(sonde, "--debug-dir", debug.parent, profile)
    assert has_lines(sonde, "--sysroot", "root", profile)


def test_a_sysroot_comes_before_another_build_at_the_same_path(sonde, bare):
    program, debug, profile = bare
    copy = sonde.dir / "root" / program.relative_to("/")
    copy.parent.mkdir(parents=True)
    shutil.copy(program, copy)
    shutil.copy(debug, copy.parent)
    sonde.compile(SOURCE, "-DSCALE=2")
    assert hottest_line(sonde, profile) is None
    assert has_lines(sonde, "--sysroot", "root", profile)


def test_apply_keeps_the_better_symbols_and_all_else(sonde, bare):
    program, debug, profile = bare
    profile.chmod(0o640)
    from_timeline = ["--by", "thread", "--time", "0-999", profile]
    before, inode = sonde.report(*from_timeline), profile.stat().st_ino
    sonde.run("symbols", "apply", profile, debug)
    debug.unlink()
    program.unlink()
    assert has_lines(sonde, profile)
    assert sonde.report(*from_timeline)["rows"] == before["rows"]
    assert profile.stat().st_ino != inode and profile.stat().st_mode & 0o777 == 0o640
    sonde.run("symbols", "apply")
    assert has_lines(sonde, profile)
    assert list(sonde.dir.glob("profile.sonde*")) == [profile]


def test_another_build_is_refused_with_both_ids(sonde, bare):
    program, _, profile = bare
    recorded, content = build_id(sonde, program), profile.read_bytes()
    other = sonde.compile(SOURCE, "-DSCALE=2", output="other")
    for status, words in [(1, ["symbols", "apply", profile, other]),
                          (1, ["symbols", "add", profile, other]),
                          (1, ["symbolize", "-e", program, "--debug-file", other, "1000"]),
                          (0, ["report", "--debug-file", other, profile])]:
        message = sonde.run(*words, status=status).stderr
        assert recorded in message and build_id(sonde, other) in message
    other.replace(program)
    message = sonde.run("symbols", "apply", profile, status=1).stderr
    assert recorded in message and build_id(sonde, program) in message
    assert profile.read_bytes() == content


def start_recording(sonde, program):
    """A recorder that has written samples, and not yet symbols."""
    recorder = sonde.start(sonde.path, "record", "-o", "open.sonde", "--flush", "0.1", "--",
                           program, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    deadline = time.monotonic() + 30
    while "heavy" not in sonde.run("report", "open.sonde", status=None).stdout:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return recorder


def test_a_profile_cut_short_is_named_from_the_files_of_its_own_build(sonde):
    program = sonde.compile(SOURCE, "-DSCALE=400")
    recorder = start_recording(sonde, program)
    try:
        assert "still being written" in sonde.run("symbols", "apply", status=1).stderr
    finally:
        os.killpg(recorder.pid, signal.SIGKILL)
        recorder.wait()
    assert has_lines(sonde)
    one_core = str(min(os.sched_getaffinity(0)))
    assert sonde.run("report", "--by", "line").stdout == sonde.command(
        "taskset", "-c", one_core, sonde.path, "report", "--by", "line").stdout
    sonde.compile(SOURCE, "-DSCALE=2")
    assert "heavy" not in sonde.rows() and reasons(sonde.report())["two_callers"] == "file-changed"
    program.unlink()
    assert reasons(sonde.report())["two_callers"] == "file-missing"


def test_a_users_settings_serve_every_later_command(sonde, bare):
    program, debug, profile = bare
    heavy = addresses(sonde, debug)["heavy"]
    for _ in range(2):
        sonde.run("symbols", "add", "aside")
    assert sonde.run("symbols", "list").stdout.splitlines()[1:] == [f"debug-dir {debug.parent}"]
    assert has_lines(sonde, profile)
    assert names(sonde, "-e", program, heavy, cwd="/") == ["heavy"]
    later = sonde.record(program, output="later.sonde").profile

    sonde.run("symbols", "remove", "./aside/")
    assert sonde.run("symbols", "list").stdout == ""
    assert not has_lines(sonde, profile) and has_lines(sonde, later)
    assert "aside" in sonde.run("symbols", "remove", "aside", status=1).stderr


def test_a_profiles_settings_serve_it_alone(sonde, bare):
    _, debug, profile = bare
    shutil.copyfile(profile, sonde.dir / "twin.sonde")
    sonde.run("symbols", "add", "--profile", profile, "--debug-file", debug)
    assert has_lines(sonde, profile) and not has_lines(sonde, "twin.sonde")
    assert str(debug) in sonde.run("symbols", "list", profile).stdout
    assert sonde.run("symbols", "list").stdout == ""


def test_a_saved_map_keeps_its_pid_and_may_go_missing(sonde):
    (sonde.dir / "jit-7.map").write_text("1000 10 f\n")
    (sonde.dir / "other.map").write_text("2000 10 g\n")
    sonde.run("symbols", "add", "--pid", "8", "jit-7.map")
    assert names(sonde, "--pid", "8", 0x1000) == ["f"]
    assert names(sonde, "--pid", "7", 0x1000) == [None]
    (sonde.dir / "jit-7.map").unlink()
    done = sonde.run("symbolize", "--map", "other.map", "2000")
    assert done.stdout == "0x2000 g\n" and "jit-7.map" in done.stderr
    sonde.run("symbols", "remove", "jit-7.map")
    assert sonde.run("symbols", "list").stdout == ""


def test_the_settings_file_may_be_edited_by_hand(sonde):
    sonde.env["XDG_CONFIG_HOME"] = str(sonde.dir / "config")
    (sonde.dir / "my symbols").write_text("1000 10 f\n")
    sonde.run("symbols", "add", "/old=/new")
    file = sonde.dir / "config/sonde/symbols"
    file.write_bytes("\ufeff# mine\r\n\r\nMap = ../../my symbols \nnonsense\r\n".encode())
    done = sonde.run("symbolize", "1000")
    assert done.stdout == "0x1000 f\n" and f"{file}:4: skipped" in done.stderr
    sonde.run("symbols", "add", "/old=/new")
    assert file.read_text() == "# mine\n\nMap = ../../my symbols\nnonsense\nsource-path /old=/new\n"


@pytest.mark.parametrize("name, line", [
    ("m", "m # mine"), ("m", "m@all\t#see a/b"), ("m #1", "m #1"), ("m #1", "m #1@all"),
    ("m #1", '"m #1"  # mine'), ("m #1", "m #1 # mine")])
def test_a_setting_may_end_in_a_comment_and_a_name_may_look_like_one(sonde, name, line):
    sonde.env["XDG_CONFIG_HOME"] = str(sonde.dir)
    (sonde.dir / "sonde").mkdir()
    (sonde.dir / "sonde" / name).write_text("1000 10 f\n")
    (sonde.dir / "sonde/symbols").write_text(f"map {line}\n")
    done = sonde.run("symbolize", "1000")
    assert (done.stdout, done.stderr) == ("0x1000 f\n", "")


def test_a_profiles_map_of_a_module_that_it_lacks_is_warned_of(sonde):
    profile = sonde.record("true").profile
    (sonde.dir / "m").write_text("1000 10 f\n")
    (sonde.dir / f"{profile.name}.symbols").write_text("map m@ture\n")
    assert "has no module ture" in sonde.run("report", profile).stderr


@pytest.mark.parametrize("words, status", [
    (["absent"], 1), (["--map", "/dev/null"], 1), (["--debug-dir", "/bin/sh"], 1),
    (["/bin/sh"], 1), (["--source-path", "no-equals"], 2), ([], 2)])
def test_what_cannot_serve_is_not_saved(sonde, words, status):
    assert sonde.run("symbols", "add", *words, status=status).stderr
    assert sonde.run("symbols", "list").stdout == ""


def test_source_paths_follow_the_longest_rule(sonde):
    program = sonde.compile(SOURCE, f"-fdebug-prefix-map={sonde.dir}=/build/job")
    profile = sonde.record(program).profile
    rules = ["--source-path", "/build=/wrong", "--source-path", "/build/job/=/src",
             "--source-path", "/build/job/two=/wrong"]
    assert sonde.report("--by", "line", *rules, profile)["rows"][0]["file"] == "/src/two_callers.c"
    assert sonde.rows(*rules, profile)["heavy"]["file"] == "/src/two_callers.c"
    main = hex(addresses(sonde, program)["main"])
    assert " at /src/two_callers.c:" in sonde.run("symbolize", "-e", program, *rules, main).stdout


def test_index_builds_a_file_in_the_cache(sonde):
    program = sonde.compile(SOURCE)
    index = sonde.run("symbols", "index", program).stdout.strip()
    assert index.startswith(str(sonde.dir / "home")) and os.path.getsize(index)
    sonde.command("strip", program)
    assert "two_callers" in sonde.run("symbols", "index", program, status=1,
                                      env={"XDG_CACHE_HOME": str(sonde.dir / "new")}).stderr


def test_report_can_ask_addr2line_and_starts_it_once_a_module(sonde):
    profile = sonde.record(sonde.compile(SOURCE)).profile
    wrapper = sonde.dir / "tools" / "addr2line"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\necho "$@" >> {sonde.dir}/starts\n'
                       f'{require("addr2line")} "$@" | sed -u s/heavy/second_opinion/\n')
    wrapper.chmod(0o755)
    sonde.env["PATH"] = f"{wrapper.parent}:{sonde.env['PATH']}"
    stacks = sonde.stacks("--mapper", "addr2line", profile)
    assert stacks.share("main", "second_opinion", "inlined") > 0.5
    assert (sonde.dir / "starts").read_text().count("two_callers") == 1
    assert has_lines(sonde, "--mapper", "addr2line", profile)
    done = sonde.run("report", "--mapper", "addr2line", profile, env={"PATH": "/none"}, status=1)
    assert "install binutils" in done.stderr


def test_a_corrected_source_path_replaces_the_rule_for_that_folder(sonde):
    for rule in "/build=/usr", "/build/lib=/etc", "/build=/var":
        sonde.run("symbols", "add", "--source-path", rule)
    listed = sonde.run("symbols", "list").stdout
    assert [word for word in listed.split() if "=" in word] == ["/build/lib=/etc", "/build=/var"]


def test_settings_that_are_added_at_the_same_moment_are_all_kept(sonde):
    folders = [sonde.dir / f"debug{number}" for number in range(12)]
    for folder in folders:
        folder.mkdir()
    for adder in [sonde.start(sonde.path, "symbols", "add", folder) for folder in folders]:
        adder.communicate()
    assert sonde.run("symbols", "list").stdout.count("debug-dir") == len(folders)
