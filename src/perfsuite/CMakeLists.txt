# The stock configurations are compiled in, so that psrun and libpshwpc need no installed files.
# The C files here and in xml/ are part of sonde_core.
file(GLOB configs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/share/perfsuite/xml/pshwpc/*.xml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${configs})
set(rows "")
foreach(config ${configs})
  get_filename_component(name ${config} NAME)
  file(READ ${config} text HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" text ${text})
  string(APPEND rows "{\"${name}\", \"${text}\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/perfsuite_configs.inc CONTENT "${rows}")
file(COPY ${PROJECT_SOURCE_DIR}/share/perfsuite DESTINATION ${PROJECT_BINARY_DIR}/share)

add_subdirectory(commands)
add_subdirectory(lib)
