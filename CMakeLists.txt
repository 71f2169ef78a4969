cmake_minimum_required(VERSION 3.18)
project(sonde VERSION 0.1.0 LANGUAGES C)

option(SONDE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SONDE_FUZZ "Instrument for libFuzzer; needs clang" OFF)
option(SONDE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
# Assertions stay on: they guard against our own bugs, and none is in a hot loop.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE SONDE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes
                    -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(SONDE_WERROR)
  add_compile_options(-Werror)
endif()
if(SONDE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(SONDE_SANITIZE)
  add_compile_definitions(SONDE_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# Dependencies outside the system's folders, as on a cluster, are found after installing too.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/SyscallNames.cmake)

# Every layer below the public library and the command line.
set(layers base arch binary dwarf unwind symbols profile process os events runtimes recorder analysis
           perfsuite import load export counting sampling report)
list(TRANSFORM layers REPLACE ".+" "src/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ${patterns})
list(FILTER core_sources EXCLUDE REGEX "/src/perfsuite/(commands|lib)/")
add_library(sonde_core STATIC ${core_sources})
target_include_directories(sonde_core PUBLIC src include ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(sonde_core PUBLIC sonde_dependencies)

include(cmake/Viewer.cmake)
add_subdirectory(src/cli)
add_subdirectory(src/lib)
add_subdirectory(src/perfsuite)
include(cmake/Install.cmake)

enable_testing()
add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
add_subdirectory(bench EXCLUDE_FROM_ALL)
