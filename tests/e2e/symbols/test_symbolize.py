"""The command itself: its targets, its input and its output."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import require
from symbol_tools import addresses, line_of, names, stripped, symbolize

SOURCE = "symbols/two_callers.c"


@pytest.fixture(scope="module")
def program(module_sonde):
    return module_sonde.compile(SOURCE)


def complaint(sonde, *arguments, status=1):
    return sonde.run("symbolize", *arguments, status=status).stderr


def inlined_address(sonde, program):
    heavy = addresses(sonde, program)["heavy"]
    return next(address for address in range(heavy, heavy + 200) if re.search(
        rf"two_callers.c:{line_of(SOURCE, 'HEAVY')}\b",
        sonde.command("addr2line", "-e", program, hex(address)).stdout))


def test_an_inline_chain_as_json_and_as_text(module_sonde, program):
    sonde = module_sonde
    address, file = inlined_address(sonde, program), str(sonde.dir / "two_callers.c")
    inner, outer = line_of(SOURCE, "HEAVY"), line_of(SOURCE, "CALL")
    expected = {"address": hex(address), "module": "two_callers", "provider": "dwarf",
                "symbol_address": hex(addresses(sonde, program)["heavy"]),
                "frames": [{"function": "inlined", "file": file, "line": inner},
                           {"function": "heavy", "file": file, "line": outer}]}
    assert symbolize(sonde, "-e", program, address) == [expected]
    require("addr2line")
    assert symbolize(sonde, "-e", program, "--mapper", "addr2line", address) == [
        expected | {"provider": "addr2line"}]
    assert sonde.run("symbolize", "-e", program, hex(address)).stdout == (
        f"{address:#x} inlined at {file}:{inner}\n  inlined in heavy at {file}:{outer}\n")


def test_a_bad_address_gets_its_own_error_and_the_rest_go_on(module_sonde, program):
    main = addresses(module_sonde, program)["main"]
    text = (f"\ufeff{main:X}\r\n\nnot an address\n 0X{main:x}, {main:#x} # twice\n"
            f"{1 << 64:x}\nfffffff")
    answers = symbolize(module_sonde, "-e", program, input=text, status=1)
    assert [answer.get("reason") for answer in answers] == [
        None, "bad-address", None, None, "bad-address", "outside-module"]
    assert [bool(answer["frames"]) for answer in answers] == [True, False, True, True, False, False]
    assert "'zz'" in module_sonde.run("symbolize", "-e", program, "zz", status=1).stderr


def test_a_large_batch_keeps_its_order(module_sonde, program):
    at = addresses(module_sonde, program)
    wanted = ["main", "heavy", "light"] * 30000
    assert names(module_sonde, "-e", program,
                 input="".join(f"{at[name]:x}\n" for name in wanted)) == wanted


def test_each_line_from_a_pipe_is_answered_at_once(module_sonde, program):
    at = addresses(module_sonde, program)
    with module_sonde.start(module_sonde.path, "symbolize", "-f", "json", "-e", program,
                            stdin=subprocess.PIPE) as process:
        for name in "main", "light":
            print(hex(at[name]), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["frames"][-1]["function"] == name


def test_names_stay_text(sonde):
    (sonde.dir / "m").write_bytes(b'10 1 a name with \x1b[2J, "quotes", \\, \xc3\xa9 and \xff\n')
    assert sonde.run("symbolize", "--map", "m", "10").stdout == (
        '0x10 a name with \\x1b[2J, "quotes", \\, é and \\xff\n')
    assert "\x1b" not in sonde.run("symbolize", "--explain", "--map", "m", "10").stdout
    assert names(sonde, "--map", "m", 0x10) == ['a name with \x1b[2J, "quotes", \\, é and \\xff']


def test_explain_shows_the_files_the_answers_and_the_winner(sonde):
    program = sonde.compile(SOURCE)
    heavy = addresses(sonde, program)["heavy"]
    debug = stripped(sonde, program)
    (sonde.dir / "m").write_text(f"{heavy - 1:x} 10 wider\n")
    text = sonde.run("symbolize", "--explain", "-e", program, hex(heavy)).stdout
    assert f"{program}.debug: no such file" in text and "no-symbols" in text and "fix " in text

    sources = ["--debug-file", debug, "--map", "m"]
    answer, = symbolize(sonde, "--explain", "-e", program, *sources, heavy)
    steps = [f"{step['step']}: {step['text']}" for step in answer["explain"]]
    for pattern in [f"file offset: {heavy:#x}", f"file tried: {debug}: found",
                    "provider: dwarf: heavy .*leads", "provider: symtab: heavy .*no richer",
                    "provider: m: wider .*further away", "winner: dwarf"]:
        assert any(re.match(pattern, step) for step in steps), (pattern, steps)


def test_a_live_process_by_pid_or_thread_even_with_its_file_deleted(anyone):
    program = anyone.compile("symbols/waiting.c")
    with anyone.start(program, stdin=subprocess.PIPE) as process:
        tid, own, in_libc, generated = process.stdout.readline().split()
        program.unlink()
        perf_map = Path(f"/tmp/perf-{process.pid}.map")
        anyone.command("sh", "-c", f"echo {generated} 10 generated > {perf_map}")
        try:
            for pid in str(process.pid), tid:
                answers = symbolize(anyone, "--pid", pid, "--live", own, in_libc, generated, "10")
                assert [(answer["module"], answer["frames"][-1]["function"])
                        for answer in answers[:3]] == [
                    ("waiting", "wait_for_input"), ("libc.so.6", "getpid"), ("[jit]", "generated")]
                assert answers[0]["symbol_address"] == own and answers[0]["frames"][0]["line"]
                assert answers[3]["reason"] == "unmapped"
        finally:
            os.unlink(perf_map)
    assert "no process" in complaint(anyone, "--pid", process.pid, "--live", own)


def test_a_process_in_a_profile(sonde):
    program = sonde.compile("symbols/waiting.c")
    done = sonde.record("sh", "-c", f"{program}; true")
    tid, own, in_libc, _ = done.stdout.split()
    recorded = ["--profile", done.profile]
    assert names(sonde, *recorded, "--pid", tid, own, in_libc) == ["wait_for_input", "getpid"]
    assert "--pid" in complaint(sonde, *recorded, own, status=2)
    assert "no process 1" in complaint(sonde, *recorded, "--pid", "1", own)
    program.unlink()
    assert symbolize(sonde, *recorded, "--pid", tid, own)[0]["reason"] == "file-missing"


def test_a_profile_answers_for_a_file_that_is_gone_and_for_a_time(sonde):
    program = sonde.compile(SOURCE, "-no-pie", "-DSCALE=8")
    heavy = addresses(sonde, program)["heavy"]
    profile = sonde.record(program).profile
    program.unlink()
    assert names(sonde, "--profile", profile, heavy + 1) == ["heavy"]
    assert names(sonde, "--profile", profile, "--time", "1.1", heavy + 1) == ["heavy"]
    assert "did not live" in complaint(sonde, "--profile", profile, "--time", "999", "1")


def test_verbose_levels_show_files_and_then_addresses(sonde):
    program = sonde.compile(SOURCE, "-g0")
    files, each = (sonde.record(program, options=[level]).stderr for level in ("-vv", "-vvv"))
    assert ".build-id" in files and "by symtab" not in files
    assert re.search(r"0x\w+ in \S+two_callers: heavy .* by symtab", each)


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "-e BINARY"), (["--live"], 2, "needs --pid"), (["-e", "absent"], 1, "absent"),
    (["-e", "/etc/passwd"], 1, "/etc/passwd"), (["--profile", "/etc/passwd"], 1, "/etc/passwd"),
    (["--map", "absent"], 1, "absent"), (["--map", "/"], 1, "directory")])
def test_wrong_use_gets_one_message(sonde, words, status, message):
    done = sonde.run("symbolize", *words, "1000", status=status)
    assert message in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


@pytest.mark.parametrize("text", [
    '\ufeff"0x1004"\r\n""\r\n"0x1024"', "[0x1004]\n[<1024>]\n", "['0x1004', '0X1024']\n",
    "# from the log\n1004\n\n1024 # hot\r", "\t1004;1024;\n\n"])
def test_addresses_as_people_save_them(sonde, text):
    (sonde.dir / "code.map").write_text("1000 20 first\n1020 20 second\n")
    assert sonde.run("symbolize", "--map", "code.map", input=text).stdout == (
        "0x1004 first+0x4\n0x1024 second+0x4\n")


def test_the_addresses_of_a_backtrace_are_taken_out_of_it(sonde):
    program = sonde.compile("two_calls.c")
    main = addresses(sonde, program)["main"]
    backtrace = (f"#0  fn1 () at two_calls.c:3\n"
                 f"#1  {main:#018x} in ?? (at=0x10)\n"
                 f"    #2 0x55d0c1a3b149  (/a b/two_calls+{main:#x}) (BuildId: 15df)\n"
                 f"    #3 main two_calls.c:9 (two_calls+{main:#x})\n"
                 f"#4 is a comment\n")
    assert names(sonde, "-e", program, input=backtrace) == ["main"] * 3
    assert "no address" in sonde.run("symbolize", "-e", program, input="#0  fn1 ()\n").stderr
