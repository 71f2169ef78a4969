# static/sonde, which needs no other file. It is linked from the same objects as bin/sonde.
add_executable(sonde-static linked_libraries.c)
set_target_properties(sonde-static PROPERTIES OUTPUT_NAME sonde
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/static)
target_sources(sonde-static PRIVATE $<TARGET_OBJECTS:sonde_commands>)
target_include_directories(sonde-static PRIVATE ${PROJECT_SOURCE_DIR}/src
                           ${PROJECT_BINARY_DIR}/generated)
target_link_options(sonde-static PRIVATE -static LINKER:--strip-debug
                    LINKER:--wrap=dlopen,--wrap=dlsym,--wrap=dlerror)

# An optional library is linked in if it has an archive, with all its functions of that prefix.
# A fourth field names the library through which they are asked for.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
set(rows "")
set(archives "")
foreach(entry CAPSTONE:capstone:cs_ PFM:pfm:pfm_ EXPAT:expat:XML_ ZLIB:z:inflat
        NCURSES:ncursesw:[a-z] NCURSES:tinfo:[a-z]:ncursesw)
  string(REPLACE ":" ";" entry ${entry})
  list(POP_FRONT entry feature library prefix)
  list(APPEND entry ${library})
  list(GET entry 0 opened)
  find_library(${library}_ARCHIVE ${library})
  if(feature IN_LIST SONDE_FEATURES AND ${library}_ARCHIVE)
    execute_process(COMMAND ${CMAKE_NM} --extern-only --defined-only ${${library}_ARCHIVE}
                    OUTPUT_VARIABLE symbols ERROR_QUIET)
    string(REGEX MATCHALL " T ${prefix}[A-Za-z0-9_]+" functions "${symbols}")
    list(TRANSFORM functions REPLACE " T (.+)" "FUNCTION(\"lib${opened}.so\", \\1)\n")
    string(JOIN "" rows "${rows}" ${functions})
    list(APPEND archives ${${library}_ARCHIVE})
  endif()
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/linked_functions.inc CONTENT "${rows}")

# By file and not by target, whose link would bring the shared builds of our dependencies.
foreach(library ${sonde_required_libraries})
  find_library(${library}_ARCHIVE ${library})
  if(${library}_ARCHIVE)
    list(APPEND archives ${${library}_ARCHIVE})
  else()
    list(APPEND archives ${library}) # the linker will say that it is missing
  endif()
endforeach()
target_link_libraries(sonde-static PRIVATE $<TARGET_FILE:sonde_cli> $<TARGET_FILE:sonde_core>
                      ${archives} m Threads::Threads)
add_dependencies(sonde-static sonde_cli)
