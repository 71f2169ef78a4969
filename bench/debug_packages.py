"""Large debug files from Debian, fetched into bench/data on first use."""

import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import DATA, output_of

# For each: the debug package, and the package and path of the binary that it describes.
LIBRARIES = {
    "libc": ("libc6-dbg", "libc6", "lib/*/libc.so.6"),
    "python3.11": ("python3.11-dbg", "python3.11-minimal", "usr/bin/python3.11"),
    "libceph-common": ("librados2-dbg", "librados2", "usr/lib/*/ceph/libceph-common.so.2"),
    "libjvm": ("openjdk-17-dbg", "openjdk-17-jre-headless", "usr/lib/jvm/*/lib/server/libjvm.so"),
}
NAMES = ["libc", "python3.11", "libceph-common", "vmlinux"]  # those that most suites use


def unpack(package: str, folder: Path, members: str = "*") -> None:
    output_of(["apt-get", "download", package], cwd=folder)
    archive = next(folder.glob(f"{package}_*.deb"))
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", archive], stdout=subprocess.PIPE) as tar:
        subprocess.run(["tar", "-x", "-C", folder, "--wildcards", members], stdin=tar.stdout,
                       check=True)


def find(pattern: str, text: str) -> tuple[str, ...]:
    found = re.search(pattern, text)
    if not found:
        raise RuntimeError(f"nothing matches {pattern}")
    return found.groups()


def fetch(name: str, folder: Path) -> Path:
    if name == "vmlinux":
        depends = output_of(["apt-cache", "depends", "linux-image-cloud-amd64-dbg"])
        unpack(find(r"Depends: (\S+)", depends)[0], folder, "*/boot/vmlinux-*")
        return next(folder.glob("usr/lib/debug/boot/vmlinux-*"))
    debug_package, package, path = LIBRARIES[name]
    unpack(debug_package, folder)
    unpack(package, folder)
    notes = output_of(["readelf", "-n", next(folder.glob(path))])
    head, rest = find(r"Build ID: (..)(\w+)", notes)
    return folder / f"usr/lib/debug/.build-id/{head}/{rest}.debug"


def debug_file(name: str) -> Path:
    path = DATA / f"{name}.debug"
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DATA) as folder:
            shutil.move(fetch(name, Path(folder)), path)
    return path


def write_addresses(binary: Path, count: int, path: Path) -> Path:
    """Addresses drawn evenly from .text, always the same ones."""
    headers = output_of(["readelf", "-SW", binary])
    start, size = (int(field, 16) for field in find(r" \.text +\S+ +(\w+) \w+ (\w+)", headers))
    dice = random.Random(1)
    with open(path, "w") as out:
        out.writelines(f"{start + dice.randrange(size):#x}\n" for _ in range(count))
    return path
