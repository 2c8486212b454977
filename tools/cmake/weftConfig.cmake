# find_package(weft) gives weft::weft, weft::plugin_sdk, weft::command and weft_add_plugin.
# It searches for nothing else, so a project that only builds plugins needs no Arrow.
include(${CMAKE_CURRENT_LIST_DIR}/AddPlugin.cmake)

# A function, so that its variables stay its own.
function(weft_import_targets)
  get_filename_component(weft_prefix ${CMAKE_CURRENT_LIST_DIR}/../../.. REALPATH)
  include(${CMAKE_CURRENT_LIST_DIR}/weftDependencies.cmake)

  add_executable(weft::command IMPORTED)
  set_target_properties(weft::command PROPERTIES IMPORTED_LOCATION "${weft_prefix}/bin/weft")

  add_library(weft::plugin_sdk INTERFACE IMPORTED)
  target_include_directories(weft::plugin_sdk INTERFACE "${weft_prefix}/include")
  target_compile_features(weft::plugin_sdk INTERFACE cxx_std_20)

  add_library(weft::weft INTERFACE IMPORTED)
  target_include_directories(weft::weft INTERFACE "${weft_prefix}/include" ${weft_arrow_headers})
  target_compile_features(weft::weft INTERFACE cxx_std_20)
  # Arrow may need a newer libstdc++ than the compiler's, which then lies beside it.
  target_link_directories(weft::weft INTERFACE "${weft_arrow_folder}")
  foreach(part actors dataflow codecs bundled)
    target_link_libraries(weft::weft INTERFACE "${weft_prefix}/lib/libweft_${part}.a")
  endforeach()
  target_link_libraries(weft::weft INTERFACE ${weft_libraries} -pthread ${CMAKE_DL_LIBS})
endfunction()

if(NOT TARGET weft::weft)
  weft_import_targets()
endif()
