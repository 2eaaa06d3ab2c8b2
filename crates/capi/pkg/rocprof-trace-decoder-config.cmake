if(TARGET rocprof-trace-decoder::rocprof-trace-decoder)
  return()
endif()

get_filename_component(_rocprof_trace_decoder "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(rocprof-trace-decoder::rocprof-trace-decoder SHARED IMPORTED)
set_target_properties(rocprof-trace-decoder::rocprof-trace-decoder PROPERTIES
  IMPORTED_LOCATION "${_rocprof_trace_decoder}/lib/librocprof-trace-decoder.so.0.2.2"
  IMPORTED_SONAME librocprof-trace-decoder.so.0.2
  INTERFACE_INCLUDE_DIRECTORIES "${_rocprof_trace_decoder}/include")

add_library(rocprof-trace-decoder::rocprof-trace-decoder-static STATIC IMPORTED)
set_target_properties(rocprof-trace-decoder::rocprof-trace-decoder-static PROPERTIES
  IMPORTED_LOCATION "${_rocprof_trace_decoder}/lib/librocprof-trace-decoder.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_rocprof_trace_decoder}/include"
  INTERFACE_LINK_LIBRARIES "pthread;dl;m")

unset(_rocprof_trace_decoder)
