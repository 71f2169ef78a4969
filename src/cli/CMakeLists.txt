file(GLOB shared_sources CONFIGURE_DEPENDS *.c framework/*.c framework/help/*.c options/*.c
     live/*.c symbolize/*.c)
list(REMOVE_ITEM shared_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(sonde_cli STATIC ${shared_sources})
target_link_libraries(sonde_cli PUBLIC sonde_core)

# A program, with the manual pages and completions that it writes itself. The further arguments
# are its commands, each of which has a page.
function(sonde_program name)
  install(TARGETS ${name})
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    return()
  endif()
  set(share ${PROJECT_BINARY_DIR}/share)
  set(pages ${share}/man/man1/${name}.1)
  set(bash ${share}/bash-completion/completions/${name})
  set(zsh ${share}/zsh/site-functions/_${name})
  file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions
       ${share}/zsh/site-functions)
  set(steps COMMAND ${name} --generate man > ${pages} COMMAND ${name} --generate bash > ${bash}
            COMMAND ${name} --generate zsh > ${zsh})
  foreach(command ${ARGN})
    set(page ${share}/man/man1/${name}-${command}.1)
    list(APPEND steps COMMAND ${name} --generate man ${command} > ${page})
    list(APPEND pages ${page})
  endforeach()
  add_custom_command(TARGET ${name} POST_BUILD ${steps} VERBATIM)
  install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${bash} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${zsh} DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endfunction()

# Each file in commands/ is the command of its name.
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.c)
list(TRANSFORM command_sources REPLACE ".*/(.+)\\.c$" "\\1" OUTPUT_VARIABLE commands)
add_library(sonde_commands OBJECT main.c ${command_sources})
target_link_libraries(sonde_commands PUBLIC sonde_cli)
add_executable(sonde)
target_link_libraries(sonde PRIVATE sonde_commands)
sonde_program(sonde ${commands})

file(GLOB addr2line_sources CONFIGURE_DEPENDS addr2line/*.c)
add_executable(sonde-addr2line ${addr2line_sources})
target_link_libraries(sonde-addr2line PRIVATE sonde_cli)
sonde_program(sonde-addr2line)

add_subdirectory(static EXCLUDE_FROM_ALL)
