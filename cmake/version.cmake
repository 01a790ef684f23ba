# Run at every build, with `source`, `release` and `output`. It leaves an output that has not changed alone.
set(commit "")
# A copy inside another project's repository has no commit of its own.
if(EXISTS ${source}/.git)
  execute_process(COMMAND git -C ${source} describe --always --abbrev=12 --dirty --exclude=*
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
configure_file(${source}/suite/protocol/version.cc.in ${output} @ONLY)
