"""Small programs with .eh_frame, with .debug_frame, and with no tables at all; and for AArch64."""

import runpy

from harness import ROOT

SMALL = ("-g0", "-nostdlib", "-Wl,--unresolved-symbols=ignore-all,--build-id=none",
         "-Wl,-z,noseparate-code,-z,max-page-size=16,-z,norelro")
NO_EH_FRAME = "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"
SHAPES = ROOT / "tests/unit/programs/frame_shapes.c"

# Rules that compilers seldom write: a signal frame, expressions, remembered states.
RARE = """
    .globl _start
_start:
    .cfi_startproc
    .cfi_signal_frame
    nop
    .cfi_remember_state
    .cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22
    .cfi_escape 0x10, 6, 3, 0x77, 16, 0x06
    .cfi_escape 0x16, 3, 7, 0x12, 0x28, 1, 0, 0x96, 0x23, 8
    .skip 8, 0x90
    .cfi_restore_state
    .cfi_register 16, 3
    .cfi_val_offset 7, -8
    .cfi_same_value 12
    call _start
    .cfi_undefined 16
    ret
    .cfi_endproc
"""


def generate(sonde, out):
    runpy.run_path(str(ROOT / "tests/fuzz/seeds/machine_code.py"))["generate"](sonde, out)
    (sonde.dir / "rare.s").write_text(RARE)
    for name, words in {
            "rare": ["rare.s", "-static"], "eh-frame": [SHAPES, "-shared", "-fPIC", "-s"],
            "no-index": ["rare.s", "-static", "-Wl,--no-eh-frame-hdr"],
            "no-tables": [SHAPES, *NO_EH_FRAME],
            "debug-frame": [SHAPES, *NO_EH_FRAME, "-g1"]}.items():
        sonde.command("gcc", "-O2", *SMALL, *words, "-o", name)
        (out / name).write_bytes((sonde.dir / name).read_bytes())
