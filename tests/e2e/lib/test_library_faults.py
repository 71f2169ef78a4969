"""libsonde's symbolizer when a file is truncated under it, and when memory runs out."""

import os

import pytest
from debug_data import build, function_range
from faults import failing_allocations
from test_library import link, user  # noqa: F401


@pytest.fixture(scope="module")
def asker(user):  # noqa: F811
    return user, link(user, "library_faults.c", "shared", "asker")


def question(sonde):
    program = build(sonde, "g++", "shapes.cc", "area.cc", "-gz")
    return program, hex(function_range(program, "_Z4areai").start + 20)


def test_a_truncated_file_is_still_answered_without_a_signal_handler(asker):
    sonde, program = asker
    words = program, *question(sonde)
    clean = sonde.command(*words).stdout
    assert "area(int)" in clean and sonde.command(*words, "truncate").stdout == clean
    assert "own handler, called 2 times" in clean


def test_a_truncated_file_that_was_too_large_to_copy_gives_an_error(asker):
    sonde, program = asker
    binary = build(sonde, "g++", "shapes.cc", "area.cc")
    address = hex(function_range(binary, "_Z4areai").start + 20)
    os.truncate(binary, 65 << 20)
    done = sonde.command(program, binary, address, "truncate", status=1)
    assert done.stdout.count("area(int)") == 1 and "was truncated" in done.stderr
    assert "chained handler, called 2 times" in done.stdout


def test_no_failed_allocation_changes_an_answer_unannounced(asker):
    sonde, program = asker
    words = question(sonde)
    clean = sonde.command(program, *words).stdout
    for done in failing_allocations(sonde, *words, program=program, limit=40):
        assert done.stdout == clean or "memory" in done.stderr, (done.fault, done.stderr)
