"""Other kernels, machines and settings than this one's, in qemu."""

import shutil
import sys
import tarfile
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
pytest.register_assert_rewrite("harness")
from harness import BUILD, PROGRAMS, Sonde, require  # noqa: E402

# The second serial port carries the user's folder out.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
echo user:x:1000:1000::/home:/bin/sh > /etc/passwd; echo user:x:1000: > /etc/group
ifconfig lo up; chown -R user /home; cd /home
{settings}
timeout -s KILL 300 su user -c 'sh -ex /script' > log 2>&1; echo $? > status
stty -F /dev/$port raw; tar -c . | gzip > /dev/$port; stty -F /dev/$port sane
poweroff -f
"""
ARM_BUILD = BUILD.with_name(BUILD.name + "-aarch64")
ARM_COMPILERS = {"gcc": ["aarch64-linux-gnu-gcc"], "g++": ["aarch64-linux-gnu-g++"],
                 "clang": ["clang", "--target=aarch64-linux-gnu"],
                 "clang++": ["clang++", "--target=aarch64-linux-gnu"]}


class Guest(Sonde):
    qemu = "qemu-system-x86_64"
    # With a thread for each CPU, qemu now and then hangs an x86 kernel that patches its own code,
    # as it does for the first and the last perf event.
    threads = "single"
    machine = ["-serial", "chardev:home"]
    command_line = "console=ttyS0 port=ttyS1 tsc=reliable"

    def add_system(self, root):
        for program in require("busybox"), BUILD / "static/sonde":
            shutil.copy(program, root / "bin")

    def add_program(self, name):
        self.compile(f"record/{name}.c", "-static", "-D_GNU_SOURCE", "-pthread",
                     output=f"root/bin/{name}")

    def boot(self, kernel, script, programs, cpus=2, sysctl=(), as_root="", qemu=()):
        """Runs a shell script as an ordinary user, and brings the files that it writes here.
        Root runs `as_root` before that."""
        root = self.dir / "root"
        for folder in "bin", "dev", "etc", "home", "proc", "sys":
            (root / folder).mkdir(parents=True, exist_ok=True)
        self.add_system(root)
        for name in programs:
            self.add_program(name)
        settings = " ".join(["sysctl -w kernel.perf_event_paranoid=2", *sysctl])
        (root / "init").write_text(INIT.format(settings=f"{settings}\n{as_root}"))
        (root / "init").chmod(0o755)
        (root / "script").write_text(script)
        self.command("sh", "-c", "cd root && find . | busybox cpio -o -H newc -R 0:0 > ../initrd")
        self.command(
            require(self.qemu), "-nic", "none", "-display", "none", "-no-reboot",
            "-accel", f"tcg,thread={self.threads if cpus > 1 else 'single'}",
            "-smp", cpus, "-m", "1G",
            "-kernel", BUILD / f"guests/linux-{kernel}", "-initrd", "initrd",
            "-append", f"{self.command_line} quiet panic=-1 softlockup_panic=1 mitigations=off",
            "-serial", "file:console", "-chardev", "file,id=home,path=home.tar.gz",
            *self.machine, *qemu, timeout=400)
        assert (self.dir / "home.tar.gz").stat().st_size, self.read("console")
        with tarfile.open(self.dir / "home.tar.gz") as home:
            home.extractall(self.dir)
        assert self.read("status") == "0\n", self.read("log")

    def read(self, name):
        return (self.dir / name).read_text()

    def notes(self, profile):
        return {note["reason"]: note["text"] for note in self.report(profile)["quality"]["notes"]}


class ArmGuest(Guest):
    """With pointer authentication, BTI, SVE of 256 bits and a PMU. Its programs are dynamic."""

    qemu = "qemu-system-aarch64"
    threads = "multi"
    machine = ["-M", "virt", "-cpu", "max,pauth-impdef=on,sve-max-vq=2,sme=off",
               "-device", "pci-serial,chardev=home"]
    command_line = "console=ttyAMA0 port=ttyS0"
    trees = ["arm-root"]

    def add_system(self, root):
        for tree in self.trees:
            self.command("sh", "-c", "tar -cC $0 --exclude share --exclude gconv . | tar -xC $1",
                         BUILD / "guests" / tree, root)
        shutil.copy(ARM_BUILD / "static/sonde", root / "bin")

    def add_program(self, name):
        self.build(PROGRAMS / f"record/{name}.c", name, "gcc", "-O2", "-D_GNU_SOURCE", "-pthread")

    def add_built(self, *paths):
        """Copies other files of the AArch64 build."""
        for path in paths:
            folder = self.dir / "root" / ("lib" if path.startswith("lib/") else "bin")
            folder.mkdir(parents=True, exist_ok=True)
            self.command("aarch64-linux-gnu-strip", "-g", ARM_BUILD / path, "-o",
                         folder / Path(path).name)

    def build(self, source, name, compiler, *flags):
        """Cross-compiles into the guest's /bin."""
        output = self.dir / "root/bin" / name
        output.parent.mkdir(parents=True, exist_ok=True)
        program, *target = ARM_COMPILERS[compiler]
        self.command(require(program), *target, "-I", PROGRAMS, source, "-o", output, *flags)
        return output


@pytest.fixture
def arm(tmp_path):
    return ArmGuest(tmp_path, BUILD / "bin", as_root=True)


@pytest.fixture(scope="module")
def new_arm(tmp_path_factory):
    """For fixtures that boot once, for several tests."""
    return lambda: ArmGuest(tmp_path_factory.mktemp("arm"), BUILD / "bin", as_root=True)


@pytest.fixture
def guest(tmp_path):
    return Guest(tmp_path, BUILD / "bin", as_root=True)
