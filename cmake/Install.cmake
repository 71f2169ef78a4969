# What is installed beside the programs and libraries. Each file finds the others from where it
# lies, so an installation can be moved.
include(CMakePackageConfigHelpers)
set(templates ${CMAKE_CURRENT_LIST_DIR}/install)
set(staging ${PROJECT_BINARY_DIR}/install)

install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY share/perfsuite TYPE DATA)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN demo EXCLUDE)

# Programs that run "addr2line" find ours if this folder leads their PATH. binutils owns bin/'s.
set(links ${CMAKE_INSTALL_LIBEXECDIR}/sonde)
file(RELATIVE_PATH to_bin ${CMAKE_INSTALL_FULL_LIBEXECDIR}/sonde ${CMAKE_INSTALL_FULL_BINDIR})
file(MAKE_DIRECTORY ${staging})
file(CREATE_LINK ${to_bin}/sonde-addr2line ${staging}/addr2line SYMBOLIC)
install(FILES ${staging}/addr2line DESTINATION ${links})

set(pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH to_include ${pkgconfig} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM sonde_system_libraries PREPEND -l OUTPUT_VARIABLE private_flags)
list(JOIN private_flags " " private_flags)
foreach(package sonde pshwpc)
  configure_file(${templates}/${package}.pc.in ${staging}/${package}.pc @ONLY)
  install(FILES ${staging}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sonde)
configure_package_config_file(${templates}/sonde-config.cmake.in ${staging}/sonde-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR
  NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${staging}/sonde-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(EXPORT sonde-targets NAMESPACE sonde:: DESTINATION ${package_folder})
install(FILES ${staging}/sonde-config.cmake ${staging}/sonde-config-version.cmake
        DESTINATION ${package_folder})

# psenv.sh, for the build folder and for the installation.
set(bin ${PROJECT_BINARY_DIR}/bin)
set(to_lib ../lib)
file(RELATIVE_PATH to_include ${bin} ${PROJECT_SOURCE_DIR}/include)
configure_file(${templates}/psenv.sh.in ${bin}/psenv.sh @ONLY)
file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# The prefix is known only while installing.
install(CODE "
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}/\" ABSOLUTE)
  get_filename_component(bin \"${CMAKE_INSTALL_BINDIR}\" ABSOLUTE BASE_DIR \"\${prefix}\")
  set(to_lib \"${to_lib}\")
  set(to_include \"${to_include}\")
  configure_file(\"${templates}/psenv.sh.in\" \"${staging}/psenv.sh\" @ONLY)")
install(FILES ${staging}/psenv.sh TYPE BIN)
