# libpshwpc and libperfsuite. libpshwpc_r was PerfSuite's build for threads, and is a link here.
add_library(pshwpc SHARED api.c fortran.c measurement.c self_sampler.c)
add_library(perfsuite SHARED utilities.c)
foreach(library pshwpc perfsuite)
  target_link_libraries(${library} PRIVATE sonde_core)
  set_target_properties(${library} PROPERTIES C_VISIBILITY_PRESET default)
  sonde_shared_library(${library} ${library})
endforeach()

set(threaded ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libpshwpc_r.so)
add_custom_command(TARGET pshwpc POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libpshwpc.so ${threaded})
install(FILES ${threaded} TYPE LIB)
