"""What `sonde view` writes, says and starts. test_view_page.py looks at the page itself."""

import re
import time

import pytest

from pages import contents
from synthetic import Frame, Synthetic


@pytest.fixture
def profile(sonde):
    lines = (f"int line_{number};\n" for number in range(1, 301))
    (sonde.dir / "solve.c").write_text("".join(lines))
    frame = Frame("solve", line=110, declared=90, file=str(sonde.dir / "solve.c"))
    return Synthetic().add([frame], count=5).write(sonde.dir / "sim.sonde")


def test_only_the_source_around_samples_goes_in_and_the_command_names_it(sonde, profile):
    done = sonde.run("view", "-o", "page.html", profile)
    assert done.stdout == ""
    assert "parts of 1 source file" in done.stderr and str(sonde.dir / "solve.c") in done.stderr
    quoted = re.findall(rb"line_(\d+)", contents(sonde.dir / "page.html"))
    assert list(map(int, quoted)) == list(range(89, 117))


def test_no_source_leaves_it_out(sonde, profile):
    done = sonde.run("view", "--no-source", "-o", "page.html", profile)
    assert "source" not in done.stderr
    assert b"line_" not in contents(sonde.dir / "page.html")


def test_a_profile_cannot_put_a_private_file_in_the_page_unnoticed(sonde):
    (sonde.dir / "key").write_text("first secret\n")
    (sonde.dir / "innocent.c").symlink_to("key")
    (sonde.dir / "private.c").write_text("second secret\n")
    (sonde.dir / "plain.c").symlink_to("private.c")
    hostile = Synthetic()
    for path in "key", "innocent.c", "plain.c", "/dev/zero":
        hostile.add([Frame(f"in {path}", line=1, file=str(sonde.dir / path))])
    done = sonde.run("view", "-o", "page.html", hostile.write(sonde.dir / "p.sonde"))
    assert b"first secret" not in contents(sonde.dir / "page.html")
    assert "parts of 1 source file" in done.stderr and "private.c" in done.stderr


def test_the_same_profile_gives_the_same_page(sonde, profile):
    sonde.run("view", "-o", "a.html", profile)
    sonde.run("view", "-o", "b.html", profile)
    assert (sonde.dir / "a.html").read_bytes() == (sonde.dir / "b.html").read_bytes()


def test_without_a_desktop_it_says_where_the_page_is(sonde, profile):
    assert "wrote sim.sonde.html; open it in any browser" in sonde.run("view").stderr
    assert b"solve" in contents(sonde.dir / "sim.sonde.html")


@pytest.mark.parametrize("setting", ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY"])
def test_it_opens_the_browser_unless_an_output_is_named(sonde, profile, setting):
    opener, opened = sonde.dir / "xdg-open", sonde.dir / "opened"
    opener.write_text('#!/bin/sh\necho "$@" >> opened\n')
    opener.chmod(0o755)
    env = {"PATH": str(sonde.dir), setting: str(opener)}
    sonde.run("view", "-o", "named.html", env=env)
    sonde.run("view", env=env)
    deadline = time.monotonic() + 60
    while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert opened.read_text() == f"{sonde.dir}/sim.sonde.html\n"


def test_a_missing_browser_is_no_failure(sonde, profile):
    done = sonde.run("view", env={"BROWSER": "no-such-browser"})
    assert "starting no-such-browser" in done.stderr and "sim.sonde.html" in done.stderr


def test_failures_name_their_cause_and_lose_nothing(sonde, profile):
    recorded = profile.read_bytes()
    assert "would replace a recording" in sonde.run("view", "-o", profile, status=2).stderr
    assert profile.read_bytes() == recorded
    assert "missing/page.html" in sonde.run("view", "-o", "missing/page.html", status=1).stderr

    sonde.run("view", "-o", "page.html", profile)
    page = (sonde.dir / "page.html").read_bytes()
    other = Synthetic().add("main", event="page-faults").write(sonde.dir / "faults.sonde")
    done = sonde.run("view", "-o", "page.html", "--base", other, profile, status=1)
    assert "page-faults" in done.stderr
    assert (sonde.dir / "page.html").read_bytes() == page
