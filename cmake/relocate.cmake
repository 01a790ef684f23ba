# Run at install time. Copies in the libraries that the installed files need, then points those
# files at the copies alone: conda's compiler adds its own folder, which would hide a missing one.
set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(folder "${prefix}/lib/kernelgate")
file(GLOB libraries "${folder}/libkernelgate*.so")
list(TRANSFORM programs PREPEND "${prefix}/bin/")

# Copies from an earlier install would be found in place of today's libraries.
file(GLOB earlier "${folder}/*.so*")
list(REMOVE_ITEM earlier ${libraries})
file(REMOVE ${earlier} "${folder}/none")

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} LIBRARIES ${libraries}
  RESOLVED_DEPENDENCIES_VAR needed CONFLICTING_DEPENDENCIES_PREFIX twice
  PRE_EXCLUDE_REGEXES "^libcu" "^libnv" "^lib(c|m|dl|rt|pthread|kernelgate_check)\\.so" "^ld-linux")
foreach(name ${twice_FILENAMES})
  list(GET twice_${name} 0 first)
  list(APPEND needed "${first}")
endforeach()
foreach(library ${needed})
  # A system's own C++ runtime could be older than that of the machine that the prefix moves to.
  if(NOT library MATCHES "^(/usr)?/lib.*/lib(stdc\\+\\+|gcc_s|gomp)\\.")
    file(INSTALL "${library}" DESTINATION "${folder}" FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)
  endif()
endforeach()

foreach(library ${libraries})
  file(RPATH_SET FILE "${library}" NEW_RPATH "$ORIGIN")
endforeach()
foreach(program ${programs})
  set(path "$ORIGIN/../lib/kernelgate")
  if(program MATCHES "cuda$")
    string(APPEND path ":${cuda_folder}")
  endif()
  file(RPATH_SET FILE "${program}" NEW_RPATH "${path}")
endforeach()
