"""The dump of the tests' own JIT compiler, with times of the clock and of a CPU counter."""


def generate(sonde, out):
    sonde.command(sonde.compile("toy_jit.c"))
    dump = next(sonde.dir.glob("jit-*.dump")).read_bytes()
    (out / "clock").write_bytes(dump)
    (out / "counter").write_bytes(dump[:32] + b"\1" + dump[33:])
