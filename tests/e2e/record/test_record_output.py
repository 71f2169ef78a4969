"""A profile is never lost silently."""

import subprocess

import pytest

from recording import build, recorder, running


def test_an_existing_profile_is_replaced_only_when_named(sonde):
    for _ in range(2):
        sonde.run("record", "true")
    assert {path.name for path in sonde.dir.glob("*.sonde")} == {"true.sonde", "true-2.sonde"}
    sonde.run("record", "-o", "true.sonde", build(sonde, "lives.c"), "shares", "0.1")
    assert "heavy" in sonde.rows("true.sonde")


def test_a_command_that_cannot_run_costs_no_profile(sonde):
    kept = sonde.record("true").profile.read_bytes()
    assert "no-such: command not found" in sonde.record("no-such", status=127).stderr
    (sonde.dir / "text").write_text("")
    assert "./text: Permission denied" in sonde.run("record", "./text", status=126).stderr
    assert [path.read_bytes() for path in sonde.dir.glob("*.sonde")] == [kept]


def test_an_unwritable_output_is_found_before_the_program_starts(sonde):
    done = sonde.record("echo", "ran", output="/usr/profile.sonde", status=125)
    assert done.stdout == "" and "/usr/profile.sonde: Permission denied" in done.stderr


@pytest.mark.parametrize("harm", [
    "rm build/p.sonde", "rm -r build; mkdir build", "rm -r build", "mv build old",
    "rm -r build; touch build", "rm build/p.sonde; echo theirs > build/p.sonde",
    "echo > build/p.sonde", "rm build/p.sonde; chmod a-w build"])
def test_a_profile_that_the_program_removes_is_whole_where_we_say_it_is(sonde, harm):
    build(sonde, "lives.c")
    sonde.command("mkdir", "build")
    done = sonde.record("sh", "-c", f"./lives shares 0.2; {harm}", output="build/p.sonde",
                        options=["--flush", "0.05"])
    report = sonde.report(done.stderr.rsplit("Wrote ", 1)[1].split()[0])
    assert report["quality"]["finished"] and report["rows"][0]["name"] == "heavy"
    assert "theirs" not in harm or done.profile.read_text() == "theirs\n"


def test_a_second_recorder_leaves_a_file_that_is_being_written_alone(sonde):
    with running(sonde, *recorder(sonde, "auto"), build(sonde, "lives.c"), "on_demand",
                 stdin=subprocess.PIPE) as first:
        first.stdout.readline()
        second = sonde.record("echo", "ran", status=125)
        assert second.stdout == "" and "profile.sonde" in second.stderr
        first.communicate("heavy\n", timeout=60)
    report = sonde.report()
    assert report["quality"]["finished"] and report["rows"][0]["name"] == "heavy"
