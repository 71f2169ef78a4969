"""Small ELF files with each source of names, and each way of storing a section."""

import lzma

from debug_data import build

SMALL = "-nostdlib", "-shared", "-fPIC", "-Wl,-z,noseparate-code,-z,max-page-size=16,-z,norelro"


def generate(sonde, out):
    def keep(name, *options):
        sonde.command("objcopy", *options, "program", "changed")
        (out / name).write_bytes((sonde.dir / "changed").read_bytes())

    build(sonde, "gcc", "plain.c", "-c")
    keep("object", "--compress-debug-sections=zlib-gnu")
    build(sonde, "gcc", "plain.c", "-m32", *SMALL, "-Wl,--hash-style=sysv")
    keep("elf32", "--strip-debug")
    (out / "aarch64").write_bytes(build(
        sonde, "clang", "plain.c", "--target=aarch64-linux", "-fuse-ld=lld", "-g0",
        *SMALL).read_bytes())
    build(sonde, "g++", "area.cc", "-fcf-protection", *SMALL)
    keep("zstd", "--compress-debug-sections=zstd")
    keep("symbols", "--strip-debug")
    symbols = (out / "symbols").read_bytes()
    (out / "no-sections").write_bytes(symbols[:40] + bytes(8) + symbols[48:])
    (sonde.dir / "mini").write_bytes(lzma.compress(symbols, check=lzma.CHECK_NONE, preset=0))
    keep("mini", "--strip-all", "--add-section=.gnu_debugdata=mini", "--add-gnu-debuglink=mini")
    build(sonde, "gcc", "plain.c", "-gsplit-dwarf", *SMALL)
    (sonde.dir / "link").write_bytes(b"shared\0" + bytes(20))
    keep("links", "--add-section=.gnu_debugaltlink=link")
