# Each NAME.c is a libFuzzer entry. Without SONDE_FUZZ it becomes a program that runs the files it
# is given, and the unit tests give it findings/NAME/.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_custom_target(fuzzers)
add_dependencies(unit-tests fuzzers)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  if(SONDE_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay/main.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE sonde_cli)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  add_dependencies(fuzzers fuzz_${name})

  file(GLOB findings CONFIGURE_DEPENDS findings/${name}/*)
  if(findings)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${findings})
    set_tests_properties(fuzz_${name} PROPERTIES TIMEOUT 600
                         ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1)
  endif()
endforeach()
