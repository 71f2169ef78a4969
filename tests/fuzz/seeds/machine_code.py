"""Loops, a switch and tail calls, for both architectures, with and without lines."""

from harness import require

SOURCE = """
#define APART __attribute__((noinline))
int chooses(int kind, float *a, int n), leaves(int kind, float *a, int n);
int _start(float *a, int n) { return leaves(n, a, n) + chooses(n + 1, a, n); }
APART int leaves(int kind, float *a, int n) { return chooses(kind - 1, a, n); }
APART int scales(float *a, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            a[i * n + j] *= 3;
    return n;
}
APART int chooses(int kind, float *a, int n) {
    for (; n > 9; n--)
        switch (kind++) {
        case 0: a[n] += 1; break;
        case 1: a[n] /= a[1]; break;
        case 2: return leaves(n, a, 3);
        case 3: n /= 3; break;
        case 4: a[2] = a[n] * a[3]; break;
        case 5: a += n;
        }
    return scales(a, n);
}
"""


def generate(sonde, out):
    (sonde.dir / "code.c").write_text(SOURCE)
    for target in "x86_64", "aarch64":
        for flags in ["-O0"], ["-O2"], ["-O3", "-g1"]:
            name = target + "".join(flags)
            sonde.command(require("clang"), f"--target={target}-linux-gnu", "-fuse-ld=lld", *flags,
                          "-nostdlib", "-static", "-Wl,-N,--build-id=none", "code.c", "-o", name)
            (out / name).write_bytes((sonde.dir / name).read_bytes())
