add_library(weft_plugin_sdk INTERFACE)
add_library(weft::plugin_sdk ALIAS weft_plugin_sdk)
target_include_directories(weft_plugin_sdk INTERFACE include)

# A plugin's symbols are hidden, so that two builds of it can be loaded side by side.
function(weft_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE weft::plugin_sdk)
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden
                                           LIBRARY_OUTPUT_DIRECTORY ${weft_BINARY_DIR}/lib)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS bundled/*.cpp)
add_library(weft_bundled STATIC ${sources})
target_include_directories(weft_bundled PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(weft_bundled PUBLIC weft::plugin_sdk)
weft_hot_sources(bundled/kmeans_step.cpp)
