# libsonde, shared and static, from the C files of this folder.
include(GNUInstallDirs)
file(GLOB api_sources CONFIGURE_DEPENDS *.c)
add_library(sonde_api OBJECT ${api_sources})
target_link_libraries(sonde_api PUBLIC sonde_core)

set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/libsonde.map)
add_library(sonde_shared SHARED)
target_link_libraries(sonde_shared PRIVATE sonde_api)
target_link_options(sonde_shared PRIVATE LINKER:--version-script=${version_script})
set_target_properties(sonde_shared PROPERTIES OUTPUT_NAME sonde LINK_DEPENDS ${version_script}
                      VERSION ${PROJECT_VERSION} SOVERSION 0)

# The archive holds one object, linked beforehand so that all names but the public
# ones can be made local. Otherwise ours, such as error_new, would clash with a program's.
add_custom_command(OUTPUT libsonde.o
  COMMAND ${CMAKE_LINKER} -r -o libsonde.o $<TARGET_OBJECTS:sonde_api> $<TARGET_FILE:sonde_core>
          ${libiberty-dev_LIBRARY}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=sonde_* libsonde.o
  DEPENDS sonde_api sonde_core $<TARGET_OBJECTS:sonde_api>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(sonde_static STATIC libsonde.o)
set_target_properties(sonde_static PROPERTIES OUTPUT_NAME sonde LINKER_LANGUAGE C)

configure_file(sonde.pc.in sonde.pc @ONLY)
install(TARGETS sonde_shared sonde_static)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/sonde TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sonde.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_subdirectory(pshwpc)
