# Each test_NAME.c is a cmocka program; the other files here are what they share.
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
file(GLOB support_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM support_sources ${test_sources})

add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC sonde_cli cmocka)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")

option(SONDE_LISTED_SKIPS_ONLY "Fail a skipped test: no reason of these is listed" OFF)

add_custom_target(unit-tests)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(unit-tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
  if(SONDE_LISTED_SKIPS_ONLY)
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION " SKIPPED ")
  endif()
endforeach()

# The stepper by itself, for guests that have no compiler.
add_executable(step ../guests/step.c)
target_include_directories(step PRIVATE .)
target_link_libraries(step PRIVATE test_support)
set_target_properties(step PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
