# Turns the kernel headers' system call numbers into the initializers of an array of names.
execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include asm/unistd.h -x c /dev/null
                OUTPUT_VARIABLE macros)
string(REGEX MATCHALL "__NR_[a-z0-9_]+ [0-9]+" calls "${macros}")
list(SORT calls)
list(TRANSFORM calls REPLACE "__NR_(.+) (.+)" "[\\2] = \"\\1\",\n")
string(JOIN "" calls ${calls})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/syscall_names.inc CONTENT "${calls}")
