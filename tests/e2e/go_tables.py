"""A pclntab of two functions in each layout. That of the smallest real program has 300 KB."""

LAYOUTS = {"1.16": 0xfffffffa, "1.18": 0xfffffff0, "1.20": 0xfffffff1, "1.27": 0xfffffff1}

# The words of moduledata from 38 on, in which "tree" is where the function data begin.
MODULE_ENDS = {"1.18": "tree", "1.20": "0, 0, tree, _start, 1, 1",
               "1.27": "64, _start, 48, 16, _start, tree, tree + 16"}


def source(version, section):
    old, new = version == "1.16", version >= "1.20"
    field, base = (".quad", "0") if old else (".long", "_start")

    def function(start, name):
        return f"""
            .balign 8
        {name}_record:
            {field} {start} - {base}
            .long {name}_name - names, 0, 0, sizes - values, files_of - values, lines - values, 3, 0
            {".long 7" if new else ""}
            .byte 0, 0, 0, 4
            .long 0, 0, inlines - values
            {".balign 8; .quad 0, 0, 0, tree" if old else ".long -1, -1, -1, 0"}"""

    return f"""
        .globl _start
    _start: .skip 128, 0x90
        .section .go.buildinfo, "aw"
        .quad table, names
        .fill 20, 8
        .quad _start
        .fill 15, 8
        .quad {MODULE_ENDS.get(version, 0)}
        .fill 8, 8
        .section {section}, "a"
        .balign 8
    table: .long {LAYOUTS[version]}
        .byte 0, 0, 1, 8
        .quad 2, 1 {"" if old else ", _start"}
        .quad names - table, units - table, files - table, values - table, functions - table
    names: .byte 0
    main_name: .asciz "main.main"
    exit_name: .asciz "runtime.goexit"
    units: .long 0
    files: .asciz "main.go"
    values: .byte 0
    sizes: .byte 2, 8, 48, 56, 0
    files_of: .byte 2, 64, 0
    lines: .byte 20, 16, 4, 48, 0
    inlines: .byte 0, 16, 2, 16, 1, 32, 0
        .balign 8
    functions: {field} _start - {base}, main_record - functions
        {field} _start + 64 - {base}, exit_record - functions, _start + 128 - {base}
        {function("_start", "main")}
        {function("_start + 64", "exit")}
    tree: .long {"0, exit_name - names, 4, 9" if new else "0, 0, 9, exit_name - names, 4"}
    """
