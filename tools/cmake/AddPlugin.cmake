# weft_add_plugin(NAME SOURCES...): builds lib/libNAME.so in the calling project's build folder, or
# in CMAKE_LIBRARY_OUTPUT_DIRECTORY. Its symbols are hidden, so that two builds of it can be loaded
# side by side.
function(weft_add_plugin name)
  if(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  endif()
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE weft::plugin_sdk)
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
endfunction()
