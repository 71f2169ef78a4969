file(GLOB shared_sources CONFIGURE_DEPENDS *.c help/*.c)
list(REMOVE_ITEM shared_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(sonde_cli STATIC ${shared_sources})
target_link_libraries(sonde_cli PUBLIC sonde_core)

# Each file in commands/ is the command of its name.
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.c)
add_executable(sonde main.c ${command_sources})
target_link_libraries(sonde PRIVATE sonde_cli)

file(GLOB addr2line_sources CONFIGURE_DEPENDS addr2line/*.c)
add_executable(sonde-addr2line ${addr2line_sources})
target_link_libraries(sonde-addr2line PRIVATE sonde_cli)

add_subdirectory(perfsuite)
