# Installs a library, which other CMake projects then know as sonde::NAME.
function(sonde_export target name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT sonde-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

# libNAME.so.0, which has the symbols of libNAME.map and no others.
function(sonde_shared_library target name)
  set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/lib${name}.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${version_script})
  # Never unloaded, since handlers for SIGBUS, for fork and for a thread's exit point into it.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINK_DEPENDS ${version_script}
                        VERSION ${PROJECT_VERSION} SOVERSION 0)
  sonde_export(${target} ${name})
endfunction()

# libsonde, shared and static, from the C files of this folder.
file(GLOB api_sources CONFIGURE_DEPENDS *.c)
add_library(sonde_api OBJECT ${api_sources})
target_link_libraries(sonde_api PUBLIC sonde_core)

add_library(sonde_shared SHARED)
target_link_libraries(sonde_shared PRIVATE sonde_api)
sonde_shared_library(sonde_shared sonde)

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
target_link_libraries(sonde_static INTERFACE ${sonde_system_libraries})
sonde_export(sonde_static static)
