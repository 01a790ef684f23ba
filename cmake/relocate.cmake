# Run at install time. Copies in the libraries that the installed files need, then points those
# files at the copies alone: conda's compiler adds its own folder, which would hide a missing one.
cmake_policy(SET CMP0207 NEW)
set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(folder "${prefix}/lib/kernelgate")
# A user's suite searches the folder above, where a copy would stand in for the one that they linked.
set(bundled "${folder}/bundled")
file(GLOB libraries "${folder}/libkernelgate*.so.*.*.*")
list(TRANSFORM programs PREPEND "${prefix}/bin/")

# Copies from an earlier install would be found in place of today's libraries.
file(GLOB earlier "${folder}/*.so*")
list(FILTER earlier EXCLUDE REGEX "/libkernelgate[^/]*$")
file(REMOVE ${earlier} "${folder}/none")
file(REMOVE_RECURSE "${bundled}")

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} LIBRARIES ${libraries}
  RESOLVED_DEPENDENCIES_VAR needed CONFLICTING_DEPENDENCIES_PREFIX twice
  PRE_EXCLUDE_REGEXES "^libcu" "^libnv" "^lib(c|m|dl|rt|pthread|kernelgate_check)\\.so" "^ld-linux")
foreach(name ${twice_FILENAMES})
  list(GET twice_${name} 0 first)
  list(APPEND needed "${first}")
endforeach()
foreach(library ${needed})
  # A system's own C++ runtime could be older than that of the machine that the prefix moves to.
  if(library MATCHES "^(/usr)?/lib.*/lib(stdc\\+\\+|gcc_s|gomp)\\.")
    continue()
  endif()
  # A process has one C++ runtime, and ours needs one at least as new as its compiler.
  set(destination "${bundled}")
  if(library MATCHES "/lib(stdc\\+\\+|gcc_s)\\.")
    set(destination "${folder}")
  endif()
  file(INSTALL "${library}" DESTINATION "${destination}" FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)
  list(APPEND copied "${library}")
endforeach()

set(notices "${prefix}/share/kernelgate/notices")
file(REMOVE_RECURSE "${notices}")
execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/notices.sh" "${notices}" ${copied} ${compiled_in}
  COMMAND_ERROR_IS_FATAL ANY)

foreach(library ${libraries})
  file(RPATH_SET FILE "${library}" NEW_RPATH "$ORIGIN:$ORIGIN/bundled")
endforeach()
foreach(program ${programs})
  set(path "$ORIGIN/../lib/kernelgate:$ORIGIN/../lib/kernelgate/bundled")
  if(program MATCHES "cuda-peers$")
    string(APPEND path ":${cuda_folder}")
  endif()
  file(RPATH_SET FILE "${program}" NEW_RPATH "${path}")
endforeach()
