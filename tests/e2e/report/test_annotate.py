"""Annotated source and machine code."""

import hashlib
import os
import re

import pytest
from pytest import approx

from synthetic import Frame, Synthetic


def shares(text):
    """The self and total percentages of each listed line that has any."""
    found = re.findall(r"^ *([\d.]+%|-) +([\d.]+)% +(\d+|-)(?: |$)", text, re.M)
    return {line: (float(own.strip("%-") or 0), float(total)) for own, total, line in found}


def total_of(text, fragment):
    return sum(float(share) for share in re.findall(rf"([\d.]+)% +\w+  .*{fragment}", text))


@pytest.fixture
def recorded(sonde):
    program = sonde.compile("two_loops.c")
    sonde.record(program)
    return program


def test_each_line_gets_its_true_share(sonde, recorded):
    text = sonde.run("annotate", "work").stdout
    assert total_of(text, "three quarters") == approx(75, abs=8)
    assert total_of(text, "one quarter") == approx(25, abs=8)
    assert "void work(double seconds)" in text and "Warning" not in text


def test_instructions_are_interleaved_with_their_lines(sonde, recorded):
    text = sonde.run("annotate", "--disassemble", "outer").stdout
    assert re.search(r"two_loops.c:\d+  work\(seconds\);\n(.*\n)?.*% +\w+ +call.* <work>", text)
    assert total_of(text, "<work>") > 90
    inlined = sonde.run("annotate", "--disassemble", "helper").stdout
    assert "in work:" in inlined and total_of(inlined, "") == approx(25, abs=8)


def test_what_is_gone_is_named_and_the_rest_still_listed(sonde, recorded):
    source = sonde.dir / "two_loops.c"
    os.utime(source, (0, recorded.stat().st_mtime + 10))
    assert "newer than the build" in sonde.run("annotate", "work").stdout
    source.unlink()
    recorded.unlink()
    text = sonde.run("annotate", "-d", "work").stdout
    assert "No source" in text and "No code" in text
    assert shares(text)["14"][1] == approx(75, abs=8)


def test_a_function_without_lines_gets_its_instructions(sonde):
    sonde.record(sonde.compile("two_loops.c", "-g0"), "0.1")
    assert total_of(sonde.run("annotate", "work").stdout, r"\w+") > 90


def listing(sonde, source, counts, *options, name="f.c", md5=""):
    (sonde.dir / name).write_bytes(source)
    profile = Synthetic()
    for line, count in counts.items():
        profile.add([Frame("f", line, file=str(sonde.dir / name), md5=md5)], count)
    done = sonde.run("annotate", "f", profile.write(sonde.dir / "p.sonde"), *options,
                     errors="strict")
    return done.stdout


def test_a_checksum_tells_whether_the_source_has_changed(sonde):
    md5 = hashlib.md5(b"one\ntwo\n").hexdigest()
    assert "Warning" not in listing(sonde, b"one\ntwo\n", {2: 1}, md5=md5)
    assert "has changed since the build" in listing(sonde, b"one\nnew\n", {2: 1}, md5=md5)
    assert "it has no line 9" in listing(sonde, b"one\ntwo\n", {9: 1})


@pytest.mark.parametrize("source", [
    b"one\r\ntwo\r\nthree\r\n", b"one\r\ntwo\nthree", b"\xef\xbb\xbfone\ntwo\nthree"])
def test_line_ends_do_not_matter(sonde, source):
    assert listing(sonde, source, {2: 1}) == listing(sonde, b"one\ntwo\nthree\n", {2: 1})


def test_source_stays_text_and_other_files_stay_unread(sonde):
    text = listing(sonde, b"\x1b[2J caf\xe9\n", {1: 1})
    assert r"\x1b[2J caf\xe9" in text
    assert "secret" not in listing(sonde, b"secret\n", {1: 1}, name="id_rsa")
    (sonde.dir / "link.c").symlink_to("id_rsa")
    assert "secret" not in listing(sonde, b"secret\n", {1: 1}, name="link.c")


def test_a_line_counts_once_however_deep_it_recurses(sonde):
    profile = Synthetic().add("f:1;g;f:1;f:2", 4).add("f:1;f:3*;f:3*", 2).add("f:2;g", 3).add("g")
    text = sonde.run("annotate", "f", profile.write(sonde.dir / "p.sonde")).stdout
    assert re.findall(r"^ *(\S+) +(\S+%) +(\d)$", text, re.MULTILINE) == [
        ("-", "60.0%", "1"), ("40.0%", "70.0%", "2"), ("20.0%", "20.0%", "3")]


def test_a_long_function_shows_its_hot_parts(sonde):
    source = "".join(f"text {line}\n" for line in range(1, 1001)).encode()
    counts = {100: 3000, 102: 1, 500: 1, 900: 1998, 0: 5000}
    text = listing(sonde, source, counts)
    shown = [int(line) for line in re.findall(r"text (\d+)", text)]
    assert shown == [1, *range(97, 104), *range(897, 904)] and text.count("...") == 2
    assert shares(text) == {"100": (30, 30), "900": (20, 20), "-": (50, 50)}
    assert len(re.findall(r"text \d+", listing(sonde, source, counts, "--all"))) == 903


@pytest.mark.parametrize("wanted, meant", [
    ("step", ["step"]), ("run", ["app::grid<int>::run(long) const", "other::run()"]),
    ("grid::run", ["app::grid<int>::run(long) const"]), ("other::run()", ["other::run()"]),
    ("operator<", ["cell::operator<(cell const&)"]), ("RELAX", ["heat::relax"]),
    ("hidden", ["(anonymous namespace)::hidden(std::vector<int>)"])])
def test_a_function_is_found_by_its_plain_name(sonde, wanted, meant):
    profile = Synthetic()
    for name in ["step", "a::step()", "app::grid<int>::run(long) const", "other::run()", "rerun",
                 "cell::operator<(cell const&)", "heat::relax",
                 "(anonymous namespace)::hidden(std::vector<int>)"]:
        profile.add([Frame(name)])
    text = sonde.run("annotate", wanted, profile.write(sonde.dir / "p.sonde")).stdout
    assert re.findall(r"^Function  (.*), in program", text, re.M) == meant


@pytest.mark.parametrize("wanted, name", [
    ("C::get", "C::get(n::A) const"), ("label", "label[abi:cxx11](int)"),
    ("apply_operator", "apply_operator(int)"), ("operators::add", "operators::add<int>(int)"),
    ("sum", "decltype ({parm#1}->n>(0)) sum<A>(A*)"), ("Solver::Relax", "solver::relax"),
    ("operator<", "bool operator< <int>(A<int>, A<int>)"), ("A::operator[]", "A::operator[](int)"),
    ("operator new[]", "operator new[](unsigned long)"), ("f::B::g", "f(n::A) const::B::g()"),
    ("operator()", "f()::{lambda(n::A)#1}::operator()(n::A) const"),
    ("Push", "main.(*Heap[go.shape.int]).Push"), ("fmt", "<fn() -> T as Debug>::fmt")])
def test_a_plain_name_leaves_out_whatever_a_language_adds(sonde, wanted, name):
    path = Synthetic().add([Frame(name)]).write(sonde.dir / "p.sonde")
    assert f"Function  {name}," in sonde.run("annotate", wanted, path).stdout


def test_an_unknown_function_gets_the_nearest_names(sonde):
    path = Synthetic().add("main;solve_grid").write(sonde.dir / "p.sonde")
    assert "nearest: 'solve_grid'" in sonde.run("annotate", "solve_gird", path, status=1).stderr
