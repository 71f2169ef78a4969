"""What a recording must not hold, and where root must not be led."""

import ctypes
import os
import struct

import pytest
from counting import rank_variables
from harness import NOBODY
from recording import build, every_sampler, reasons, record
from synthetic import chunk_spans, varint

SECRET = "hush-Qz7kW2xV9pLm"


def unpacked(path):
    """The contents of all chunks."""
    decompress = ctypes.CDLL("libzstd.so.1").ZSTD_decompress
    decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2
    data, contents = path.read_bytes(), b""
    for _, start, end in chunk_spans(data):
        flags, stored, size = struct.unpack_from("<HII", data, start + 6)
        content = ctypes.create_string_buffer(data[start + 24:end], max(size, stored))
        assert not flags & 2 or decompress(content, size, data[start + 24:end], stored) == size
        contents += content.raw[:size]
    return contents


def secret_forms():
    text = SECRET.encode()
    return [text[:8], text[8:], text[:8].hex().encode(), varint(int.from_bytes(text[:8], "little"))]


@every_sampler
def test_a_profile_holds_no_stack_bytes_and_only_the_ranks_variables(anyone, sampler):
    variables = [f"{name}={value}" for name, value in rank_variables(1, 2, job="job-4711").items()]
    done = record(anyone, sampler, "env", *variables, build(anyone, "secrets.c"),
                  options=["--wall", "-vvv"], env={"SECRET": SECRET, "SLURM_NODELIST": SECRET})
    contents = unpacked(anyone.dir / "profile.sonde")
    assert b"holds" in contents
    for form in *secret_forms(), anyone.env["PATH"].encode(), anyone.env["HOME"].encode():
        assert form not in contents
    # The most verbose log lists the address of every frame.
    as_address = int.from_bytes(SECRET.encode()[:5], "little")
    assert ": misleads at" in done.stderr and f"{as_address:#x}"[:-2] not in done.stderr
    assert {len(stack) for stack in anyone.stacks().through("misleads")
            if stack[-1] == "misleads" and stack[0] != "_start"} == {2}


def test_saved_counts_hold_only_the_ranks_variables(sonde):
    sonde.run("stat", "--by", "thread", "-o", "job/", "true",
              env={"SECRET": SECRET, **rank_variables(0, 2, job="job-4711")})
    contents = unpacked(*(sonde.dir / "job").iterdir())
    assert b"job-4711" in contents and not any(form in contents for form in secret_forms())


def plant(path, target=None):
    """Makes a link, or else a folder, as another user would."""
    path.symlink_to(target) if target else path.mkdir()
    os.chown(path, NOBODY, NOBODY, follow_symlinks=False)


@pytest.fixture
def shared(root_sonde):
    """A folder like /tmp, beside root's folder `own` with its file `precious`."""
    (root_sonde.dir / "own").mkdir()
    (root_sonde.dir / "own/precious").write_text("kept")
    folder = root_sonde.dir / "shared"
    folder.mkdir()
    folder.chmod(0o1777)
    return folder


@pytest.mark.parametrize("command", ["record", "stat"])
def test_root_writes_through_no_link_of_another_user(root_sonde, shared, command):
    own = root_sonde.dir / "own"
    plant(shared / "file", own / "precious")
    plant(shared / "dangling", own / "new")
    plant(shared / "folder", own)
    plant(shared / "theirs")
    plant(shared / "theirs/deeper", "../../own/precious")
    (shared / "chained").symlink_to("file")
    os.link(own / "precious", shared / "hard")
    os.mkfifo(shared / "pipe")
    os.chown(shared / "pipe", NOBODY, NOBODY)
    for name in ("file", "dangling", "folder", "folder/", "folder/precious", "folder/new/",
                 "theirs/deeper", "chained", "hard", "pipe"):
        done = root_sonde.run(command, "-o", f"shared/{name}", "echo", "ran", status=125)
        assert "another user" in done.stderr and not done.stdout
    assert [(path.name, path.read_text()) for path in own.iterdir()] == [("precious", "kept")]


@pytest.mark.parametrize("command", [("merge",), ("export", "-f", "folded"), ("view",)])
def test_root_replaces_no_file_through_a_link_of_another_user(root_sonde, shared, command):
    own = root_sonde.dir / "own"
    profile = root_sonde.record("true").profile
    plant(shared / "file", own / "precious")
    plant(shared / "folder", own)
    for name in "file", "folder/precious", "folder/new":
        done = root_sonde.run(*command, "-o", f"shared/{name}", profile, status=1)
        assert "another user" in done.stderr
    assert [(path.name, path.read_text()) for path in own.iterdir()] == [("precious", "kept")]


def test_root_follows_no_link_that_has_the_name_of_a_jobs_folder(root_sonde, shared):
    plant(shared / "sonde-7", root_sonde.dir / "own")
    root_sonde.run("record", "true", cwd=shared, env=rank_variables(0, 2), status=125)
    assert len(list((root_sonde.dir / "own").iterdir())) == 1


def test_root_still_follows_its_own_links(root_sonde, shared):
    (shared / "folder").symlink_to("../own/")
    (shared / "file").symlink_to("folder/precious")
    root_sonde.record("true", output="shared/file")
    assert root_sonde.report("own/precious")["quality"]["finished"]
    assert "wall-time" in root_sonde.run("stat", "-f", "csv", "-o", "/dev/stdout", "true").stdout


def test_root_writes_to_a_hard_link_where_only_it_can_make_one(root_sonde, shared):
    (shared / "roots").mkdir(mode=0o755)
    os.link(root_sonde.dir / "own/precious", shared / "roots/hard")
    root_sonde.record("true", output="shared/roots/hard")
    assert root_sonde.report("own/precious")["quality"]["finished"]


@pytest.mark.parametrize("owner", [0, NOBODY])
def test_root_reads_a_jitdump_through_no_link_of_another_user(root_sonde, shared, owner):
    # The recorder is held up, so that the swap comes before it opens the dump.
    script = ("kill -STOP $PPID; while grep -q 'State:.[^T]' /proc/$PPID/task/*/status; do :; done;"
              f"{root_sonde.compile('toy_jit.c')}; dump=$(echo jit-*);"
              f"mv $dump ../own; ln -s ../own/$dump; chown -h {owner} $dump; kill -CONT $PPID")
    root_sonde.record("sh", "-c", script, options=["--sampler", "copy"], cwd=shared,
                      output="../profile.sonde")
    is_refused = "bad-jitdump" in reasons(root_sonde.report())
    assert is_refused == (owner != 0) == ("first" not in root_sonde.rows())


def test_root_reads_a_perf_map_through_no_link(root_sonde):
    script = (f"{build(root_sonde, 'lives.c')} generated & wait; map=/tmp/perf-$!.map; echo $map;"
              f"mv $map moved; ln -s $PWD/moved $map; chown -h {NOBODY} $map")
    done = root_sonde.record("sh", "-c", script)
    os.unlink(done.stdout.strip())
    assert "symbolic link" in done.stderr and "made_up" not in root_sonde.rows()
