"""nm's listings, a perf map, saved settings and a list of addresses."""

from debug_data import build


def generate(sonde, out):
    build(sonde, "g++", "shapes.cc", "area.cc", "-O0")
    for flag in "-n", "-S", "-C":
        (out / f"nm{flag}").write_text(sonde.command("nm", flag, "program").stdout)
    sized = [fields for fields in map(str.split, (out / "nm-S").read_text().splitlines())
             if len(fields) == 4]
    names = [fields[3] for fields in sized] + [
        "_RINvNtC3std3mem8align_ofFG_RL0_hEuEB4_", "_ZN4core3fmt5write17h0123456789abcdefE",
        "_Z1fIJicEEvDpT_", "__heat_MOD_relax.cold", "_QMheatPrelax", "free@GLIBC_2.2.5"]
    (out / "perf-map").write_text("".join(
        f"{0x1000 + 16 * i:x} {8 * i:x} {name}\r\n" for i, name in enumerate(names)))
    (out / "addresses").write_text(
        "\ufeff# samples\n" + "".join(f"0x{start}, {size}\n" for start, size, *_ in sized))
    sonde.run("symbols", "add", "program", "/build=.", "--sysroot", "/", "--debug-dir", ".")
    (out / "settings").write_bytes((sonde.dir / "home/.config/sonde/symbols").read_bytes())
