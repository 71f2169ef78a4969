"""Other kernels, machines and settings than this one's, in qemu."""

import shutil
import sys
import tarfile
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
pytest.register_assert_rewrite("harness")
from harness import BUILD, Sonde, require  # noqa: E402

# The second serial port carries the user's folder out.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
echo user:x:1000:1000::/home:/bin/sh > /etc/passwd; echo user:x:1000: > /etc/group
ifconfig lo up; chown -R user /home; cd /home
{settings}
su user -c 'sh -ex /script' > log 2>&1; echo $? > status
stty -F /dev/ttyS1 raw; tar -c . | gzip > /dev/ttyS1; stty -F /dev/ttyS1 sane
poweroff -f
"""


class Guest(Sonde):
    def boot(self, kernel, script, programs, cpus=2, sysctl=()):
        """Runs a shell script as an ordinary user, and brings the files that it writes here."""
        root = self.dir / "root"
        for folder in "bin", "dev", "etc", "home", "proc", "sys":
            (root / folder).mkdir(parents=True)
        for program in require("busybox"), BUILD / "static/sonde":
            shutil.copy(program, root / "bin")
        for name in programs:
            self.compile(f"record/{name}.c", "-static", "-D_GNU_SOURCE", "-pthread",
                         output=f"root/bin/{name}")
        settings = ["kernel.perf_event_paranoid=2", *sysctl]
        (root / "init").write_text(INIT.format(settings="sysctl -w " + " ".join(settings)))
        (root / "init").chmod(0o755)
        (root / "script").write_text(script)
        self.command("sh", "-c", "cd root && find . | busybox cpio -o -H newc -R 0:0 > ../initrd")
        self.command(
            require("qemu-system-x86_64"), "-nic", "none", "-display", "none", "-no-reboot",
            "-accel", "tcg,thread=" + ("multi" if cpus <= 2 else "single"), "-smp", cpus,
            "-m", "1G", "-kernel", BUILD / f"guests/linux-{kernel}", "-initrd", "initrd",
            "-append", "console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable",
            "-serial", "file:console", "-serial", "file:home.tar.gz", timeout=900)
        assert (self.dir / "home.tar.gz").stat().st_size, self.read("console")
        with tarfile.open(self.dir / "home.tar.gz") as home:
            home.extractall(self.dir)
        assert self.read("status") == "0\n", self.read("log")

    def read(self, name):
        return (self.dir / name).read_text()

    def notes(self, profile):
        return {note["reason"]: note["text"] for note in self.report(profile)["quality"]["notes"]}


@pytest.fixture
def guest(tmp_path):
    return Guest(tmp_path, BUILD / "bin", as_root=True)
