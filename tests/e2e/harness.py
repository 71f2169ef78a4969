"""Builds programs whose truth is known, and runs Sonde on them as a user would."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).parent / "programs"
BUILD = Path(os.environ.get("SONDE_BUILD", ROOT / "build"))
SANITIZED = "SONDE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
NOBODY = 65534
SANITIZER_STATUS = 99
NO_STACK = {("[kernel: caller unknown]",), ("[not sampled]",), ("[waiting for a CPU]",)}
COMPILERS = {".c": "gcc", ".S": "gcc", ".cc": "g++", ".f90": "gfortran", ".rs": "/usr/bin/rustc"}


def require(program):
    """The path of a program that the test cannot do without."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def public_data(name):
    """A file that another tool wrote. Such files are kept outside the project."""
    path = Path(os.environ.get("SONDE_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip("the public test files are absent (set SONDE_TEST_DATA)")
    return path


class Stacks(dict):
    """Weights by stack; a stack is a tuple of names, root first."""

    @property
    def total(self):
        return sum(self.values())

    @property
    def total_with_stack(self):
        """How much time has no stack depends on the load of the machine."""
        return self.where(lambda stack: stack not in NO_STACK).total

    def where(self, test):
        return Stacks({stack: weight for stack, weight in self.items() if test(stack)})

    def through(self, *calls):
        """The stacks in which these functions directly call one another."""
        return self.where(lambda stack: any(
            stack[i:i + len(calls)] == calls for i in range(len(stack))))

    def share(self, *calls):
        return self.through(*calls).total / self.total_with_stack

    def complete_share(self):
        return self.where(lambda stack: not stack[0].startswith("[cut:")).total / self.total


class Sonde:
    """A folder with a home of its own, in which commands run as one user.

    Root hides permission faults, so under root that user is nobody unless `as_root` is set.
    """

    def __init__(self, folder, programs, as_root=False):
        self.dir = folder
        self.bin = programs
        self.path = programs / "sonde"
        self.env = {
            "PATH": f"{programs}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(folder / "home"),
            "LANG": "C.UTF-8",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:allocator_may_return_null=1",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
        }
        self.identity = {}
        (folder / "home").mkdir()
        if os.geteuid() == 0 and not as_root:
            self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            for owned in folder, folder / "home":
                os.chown(owned, NOBODY, NOBODY)

    def _options(self, env, options):
        return {"cwd": self.dir, "env": self.env | (env or {}), "encoding": "utf-8",
                "errors": "surrogateescape", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                **self.identity, **options}

    def command(self, *words, status=0, env=None, timeout=120, **options):
        """Runs any program to its end. `status` is what it must exit with, or None for any."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([str(word) for word in words], timeout=timeout,
                              **self._options(env, options))
        assert done.returncode != SANITIZER_STATUS, done.stderr
        assert status is None or done.returncode == status, (done.returncode, done.stderr)
        return done

    def start(self, *words, env=None, **options):
        """Starts any program, in a session of its own."""
        options = {"stdin": subprocess.DEVNULL, "start_new_session": True, **options}
        return subprocess.Popen([str(word) for word in words], **self._options(env, options))

    def run(self, *arguments, **options):
        return self.command(self.path, *arguments, **options)

    def source(self, *names):
        """Copies files from programs/ into the folder."""
        for name in names:
            shutil.copyfile(PROGRAMS / name, self.dir / Path(name).name)

    def compile(self, name, *flags, output=None, compiler=None):
        """Builds a file of programs/, optimised and with debug data unless the flags say else."""
        source = Path(Path(name).name)
        self.source(name, *(header.name for header in PROGRAMS.glob("*.h")))
        output = self.dir / (output or source.stem)
        self.command(require(compiler or COMPILERS[source.suffix]), "-g",
                     "-Copt-level=2" if source.suffix == ".rs" else "-O2",
                     source, "-o", output, *flags)
        return output

    def record(self, *command, options=(), output="profile.sonde", **keywords):
        """Records a command. The result is the finished process, with `profile` added."""
        done = self.run("record", "-o", output, *options, "--", *command, **keywords)
        done.profile = self.dir / output
        return done

    def report(self, *arguments):
        return json.loads(self.run("report", "--format", "json", *arguments).stdout)

    def rows(self, *arguments):
        """A report's rows by name; of rows with one name, the hottest."""
        return {row["name"]: row for row in reversed(self.report(*arguments)["rows"])}

    def stacks(self, *arguments):
        stacks = Stacks()
        for line in self.run("export", "-f", "folded", *arguments).stdout.splitlines():
            names, weight = line.rsplit(" ", 1)
            stack = tuple(names.split(";"))
            stacks[stack] = stacks.get(stack, 0) + int(weight)
        return stacks
