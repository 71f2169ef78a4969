"""Finding the debug file of a stripped program."""

import os
import shutil
import socket
import time
import urllib.request

import pytest
from debug_data import (addr2line, build, build_id, build_id_path, function_range, patch, sections,
                        symbolize)
from harness import require


def strip(sonde, *flags, link=True):
    """Builds `program` and `program.debug`, and returns an address to ask about."""
    address = function_range(build(sonde, "gcc", "plain.c", *flags), "outer")[0]
    sonde.command("objcopy", "--only-keep-debug", "program", "program.debug")
    sonde.command("objcopy", "--strip-all", *["--add-gnu-debuglink=program.debug"] * link,
                  "program")
    return address


def move_debug_file(sonde, place):
    target = sonde.dir / place
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(sonde.dir / "program.debug", target)


def is_answered(done):
    [chain] = done.chains
    return bool(chain and chain[-1].function == "outer" and chain[0].line)


@pytest.mark.parametrize("build_id_style", ["sha1", "none"])
@pytest.mark.parametrize("place", ["program.debug", ".debug/program.debug"])
def test_debug_link(sonde, build_id_style, place):
    address = strip(sonde, f"-Wl,--build-id={build_id_style}")
    move_debug_file(sonde, place)
    (sonde.dir / "elsewhere").mkdir()
    (sonde.dir / "elsewhere/link").symlink_to("../program")
    assert is_answered(addr2line(sonde, "program", [address]))
    assert is_answered(addr2line(sonde, "elsewhere/link", [address]))


@pytest.mark.parametrize("option, place", [
    ("--debug-dir", "root/{id}"), ("--debug-dir", "root/program.debug"),
    ("--sysroot", "root/usr/lib/debug/{id}")])
def test_folders_that_the_user_names(sonde, option, place):
    address = strip(sonde, link=False)
    move_debug_file(sonde, place.format(id=build_id_path(sonde.dir / "program")))
    assert not is_answered(symbolize(sonde, "program", [address]))
    assert is_answered(symbolize(sonde, "program", [address], option, "root"))


def test_a_debug_file_of_another_build_is_refused_with_both_ids(sonde):
    address = strip(sonde)
    other = build(sonde, "gcc", "plain.c", "-O1", output="program.debug")
    done = addr2line(sonde, "program", [address])
    assert not is_answered(done)
    assert build_id(other) in done.stderr and build_id(sonde.dir / "program") in done.stderr


def test_without_build_ids_the_crc_decides(sonde):
    address = strip(sonde, "-Wl,--build-id=none")
    debug = sonde.dir / "program.debug"
    patch(debug, sections(debug)[".comment"].offset, b"changed")
    done = addr2line(sonde, "program", [address])
    assert not is_answered(done) and "CRC" in done.stderr


def test_the_search_goes_on_past_a_wrong_file(sonde):
    address = strip(sonde)
    move_debug_file(sonde, ".debug/program.debug")
    os.mkfifo(sonde.dir / "program.debug")
    done = addr2line(sonde, "program", [address], env={"SONDE_DEBUG": "2"})
    assert is_answered(done)
    assert "not a regular file" in done.stderr and ".debug/program.debug: found" in done.stderr


@pytest.fixture
def listener():
    """A port of our own on which nothing ever answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def url_of(server):
    return f"http://127.0.0.1:{server.getsockname()[1]}"


def wait_until_served(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        try:
            return opener.open(url).close()
        except OSError:
            time.sleep(0.1)
    pytest.fail("debuginfod did not start")


def test_debuginfod(sonde, listener):
    address = strip(sonde)
    move_debug_file(sonde, "served/program.debug")
    url, port = url_of(listener), listener.getsockname()[1]
    listener.close()
    server = sonde.start(require("debuginfod"), "-p", port, "-d", "index.sqlite", "-c", 1, "-F",
                         "served")
    try:
        wait_until_served(f"{url}/buildid/{build_id(sonde.dir / 'program')}/debuginfo")
        assert not is_answered(addr2line(sonde, "program", [address]))
        assert is_answered(addr2line(sonde, "program", [address], env={"DEBUGINFOD_URLS": url}))
    finally:
        server.kill()
        server.communicate()
    assert is_answered(addr2line(sonde, "program", [address], env={"DEBUGINFOD_URLS": url}))


def test_a_silent_debuginfod_server_times_out(sonde, listener):
    require("debuginfod")
    address = strip(sonde)
    (sonde.dir / "program.debug").unlink()
    # Left to itself, libdebuginfod would try a hundred times. A time-out is not kept as a miss.
    env = {"DEBUGINFOD_URLS": url_of(listener), "DEBUGINFOD_TIMEOUT": "1",
           "DEBUGINFOD_RETRY_LIMIT": "100"}
    for _ in range(2):
        done = addr2line(sonde, "program", [address], env=env, timeout=60)
        assert not is_answered(done) and "timed out" in done.stderr


@pytest.mark.parametrize("tells_size", [True, False])
def test_a_slow_download_shows_its_progress(sonde, listener, tells_size):
    require("debuginfod")
    address = strip(sonde)
    body = (sonde.dir / "program.debug").read_bytes().ljust(2000000, b"\0")
    (sonde.dir / "program.debug").unlink()
    progress = "debug data for program: 1.0" + (" of 2.0 MB" if tells_size else " MB")
    with sonde.start("sonde-addr2line", "-f", "-e", "program", hex(address), env={
            "DEBUGINFOD_URLS": url_of(listener), "DEBUGINFOD_TIMEOUT": "100"}) as client:
        listener.settimeout(100)
        with listener.accept()[0] as connection:
            connection.recv(1 << 16)
            size = b"Content-Length: %d\r\n" % len(body) if tells_size else b""
            connection.sendall(b"HTTP/1.0 200 OK\r\n" + size + b"\r\n" + body[:1000000])
            assert any(progress in line for line in client.stderr)
            connection.sendall(body[1000000:])
        assert "plain.c" in client.communicate()[0]


def test_no_server_is_asked_when_the_debug_file_is_at_hand(sonde, listener):
    address = strip(sonde)
    assert is_answered(addr2line(sonde, "program", [address],
                                 env={"DEBUGINFOD_URLS": url_of(listener)}))
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.accept()
