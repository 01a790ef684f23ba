find_path(SQLITE_INCLUDE sqlite3.h REQUIRED)
find_library(SQLITE_LIBRARY sqlite3 REQUIRED)
add_library(kernelgate_history STATIC
  branch.cc changes.cc commits.cc history.cc index.cc renames.cc site.cc steps.cc store.cc tiles.cc)
embed_page(kernelgate_history kDashboardPage site/page.html
  site/data.js site/parts.js site/overview.js site/case.js site/precision.js site/tables.js site/app.js)
target_include_directories(kernelgate_history SYSTEM PRIVATE ${SQLITE_INCLUDE})
target_link_libraries(kernelgate_history PUBLIC kernelgate_driver PRIVATE ${SQLITE_LIBRARY})

add_unit_tests(history_test LIBRARIES kernelgate_history SOURCES
  history_test.cc site_test.cc steps_test.cc)
