# The toolchain file for `make ARCH=NAME`: Debian's cross compiler, and the libraries that
# scripts/fetch-libraries has unpacked into the build folder.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${SONDE_ARCH})
set(CMAKE_C_COMPILER ${SONDE_ARCH}-linux-gnu-gcc)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SONDE_ARCH)
set(CMAKE_FIND_ROOT_PATH ${CMAKE_BINARY_DIR}/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_EXE_LINKER_FLAGS_INIT -L${CMAKE_BINARY_DIR}/sysroot/usr/lib/${SONDE_ARCH}-linux-gnu)
