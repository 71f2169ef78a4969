# Joins viewer/ into one page, and that into generated/viewer_page.inc as a C string. The scripts
# are ES modules for the sake of the type checker; here they become one, so Node is not needed.
function(sonde_embed_viewer)
  set(viewer ${PROJECT_SOURCE_DIR}/viewer)
  file(GLOB scripts CONFIGURE_DEPENDS ${viewer}/src/*.js)
  list(REMOVE_ITEM scripts ${viewer}/src/main.js)
  list(APPEND scripts ${viewer}/src/main.js)
  set(styles theme layout controls warnings charts panes narrow)
  list(TRANSFORM styles REPLACE ".+" "${viewer}/style/\\0.css")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
               ${viewer}/page.html ${scripts} ${styles})

  foreach(kind script style)
    set(${kind} "")
    foreach(path ${${kind}s})
      file(READ ${path} text)
      string(APPEND ${kind} "\n${text}")
    endforeach()
  endforeach()
  string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
  string(REPLACE "\nexport " "\n" script "${script}")

  file(READ ${viewer}/page.html page)
  string(REPLACE "<!-- style -->" "<style>${style}</style>" page "${page}")
  string(REPLACE "<!-- script -->" "<script type=\"module\">${script}</script>" page "${page}")
  string(HEX "${page}" bytes)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/viewer_page.inc CONTENT "\"${bytes}\"\n")
endfunction()

sonde_embed_viewer()
