# An object built with instruction-set flags must export no inline function that another file could
# also hold: the linker might keep this copy, and an older CPU would then crash in it.
execute_process(COMMAND ${NM} --defined-only --extern-only ${OBJECTS}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]+" functions "${symbols}")
if(NOT functions)
  message(FATAL_ERROR "no function found in ${OBJECTS}")
endif()
list(FILTER functions EXCLUDE REGEX "Eigen_avx|eigen_product_avx")
if(functions)
  message(FATAL_ERROR "shared functions built with instruction-set flags: ${functions}")
endif()
