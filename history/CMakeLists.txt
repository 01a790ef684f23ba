# The dashboard's page, style and scripts, compiled in.
set(script "")
foreach(name page.html style.css data.js elements.js charts.js overview.js case.js precision.js tables.js app.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS site/${name})
  file(READ site/${name} text)
  if(name MATCHES "js$")
    string(APPEND script "${text}")
  elseif(name MATCHES "css$")
    set(style "${text}")
  else()
    set(page "${text}")
  endif()
endforeach()
string(CONFIGURE "${page}" page @ONLY)
configure_file(page.cc.in page.cc @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page.cc PROPERTIES
  COMPILE_OPTIONS -Wno-overlength-strings)

find_path(SQLITE_INCLUDE sqlite3.h REQUIRED)
find_library(SQLITE_LIBRARY sqlite3 REQUIRED)
add_library(kernelgate_history STATIC
  branch.cc changes.cc commits.cc history.cc index.cc renames.cc site.cc steps.cc store.cc tiles.cc
  ${CMAKE_CURRENT_BINARY_DIR}/page.cc)
target_include_directories(kernelgate_history SYSTEM PRIVATE ${SQLITE_INCLUDE})
target_link_libraries(kernelgate_history PUBLIC kernelgate_driver PRIVATE ${SQLITE_LIBRARY})

add_unit_tests(history_test LIBRARIES kernelgate_history SOURCES
  history_test.cc site_test.cc steps_test.cc)
