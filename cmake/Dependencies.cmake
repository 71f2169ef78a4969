# Finds the libraries, and gathers them in the target sonde_dependencies.
add_library(sonde_dependencies INTERFACE)
find_package(Threads REQUIRED)
target_link_libraries(sonde_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)

# `library` is empty for one that is all in its header.
function(sonde_require header library package)
  find_path(${package}_INCLUDE ${header})
  if(library)
    find_library(${package}_LIBRARY ${library})
  endif()
  if(NOT ${package}_INCLUDE OR (library AND NOT ${package}_LIBRARY))
    message(FATAL_ERROR "${header} or its library is missing: "
                        "install ${package}, or run 'make setup'")
  endif()
  target_include_directories(sonde_dependencies SYSTEM INTERFACE ${${package}_INCLUDE})
  target_link_libraries(sonde_dependencies INTERFACE ${${package}_LIBRARY})
  set(sonde_required_libraries ${sonde_required_libraries} ${library} PARENT_SCOPE)
endfunction()

set(SONDE_FEATURES "" CACHE INTERNAL "The optional libraries that this build uses")

# These are opened with dlopen on first use, to keep start-up short: only the header is needed.
function(sonde_optional header feature)
  option(SONDE_WITH_${feature} "Use ${header} if it is installed" ON)
  find_path(${feature}_INCLUDE ${header})
  if(SONDE_WITH_${feature} AND ${feature}_INCLUDE)
    target_include_directories(sonde_dependencies SYSTEM INTERFACE ${${feature}_INCLUDE})
    target_compile_definitions(sonde_dependencies INTERFACE HAVE_${feature})
    set(SONDE_FEATURES ${SONDE_FEATURES} ${feature} CACHE INTERNAL "")
  else()
    message(STATUS "Building without ${feature} (${header})")
  endif()
endfunction()

sonde_require(libdeflate.h deflate libdeflate-dev)
sonde_require(zstd.h zstd libzstd-dev)
sonde_require(lzma.h lzma liblzma-dev)
sonde_require(libiberty/demangle.h iberty libiberty-dev)
sonde_require(xxhash.h "" libxxhash-dev)
sonde_optional(capstone/capstone.h CAPSTONE)
sonde_optional(perfmon/pfmlib.h PFM)
sonde_optional(expat.h EXPAT)
sonde_optional(zlib.h ZLIB)
sonde_optional(curses.h NCURSES)

# What a program needs beside libsonde.a, which holds libiberty.
set(sonde_system_libraries ${sonde_required_libraries} m ${CMAKE_DL_LIBS} pthread)
list(REMOVE_ITEM sonde_system_libraries iberty)
