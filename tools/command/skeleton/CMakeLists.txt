cmake_minimum_required(VERSION 3.16)
project(@NAME@ LANGUAGES CXX)

# `weft plugin new` and `weft plugin build` put the headers of the SDK here.
set(WEFT_SDK ${PROJECT_SOURCE_DIR}/build/sdk)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(plugin MODULE ${sources})
target_include_directories(plugin SYSTEM PRIVATE ${WEFT_SDK})
target_compile_features(plugin PRIVATE cxx_std_20)
# Symbols are hidden, so that a second LOAD gets the new build and nothing of the old.
set_target_properties(plugin PROPERTIES OUTPUT_NAME @NAME@ CXX_VISIBILITY_PRESET hidden)
