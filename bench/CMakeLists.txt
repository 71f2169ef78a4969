# Each file here is a program that uses Sonde's internals. The programs that get
# profiled are in workloads/, and the scripts compile those.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_custom_target(bench-programs)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE sonde_core)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  add_dependencies(bench-programs ${name})
endforeach()

# The replay writes the kernel's records itself, and fails once they no longer match our events'.
# It copies its own stack, which the sanitizers forbid.
if(NOT SONDE_SANITIZE)
  add_test(NAME replay COMMAND replay)
  add_dependencies(unit-tests replay)
endif()
