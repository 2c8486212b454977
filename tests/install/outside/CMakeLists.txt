# A user's project: a program and a plugin, with an installed Weft or with one from WEFT_URL.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(WEFT_URL)
  # These folders, and this launcher, give each compiler call the same relative paths as in Weft's
  # own build, so that ccache has every object already.
  set(clone ${PROJECT_SOURCE_DIR}/weft)
  set(CCACHE_PROGRAM env -C ${clone}/build CCACHE_BASEDIR=${clone} CCACHE_NOHASHDIR=1 ccache)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG main
                       SOURCE_DIR ${clone} BINARY_DIR ${clone}/build PATCH_COMMAND mkdir -p build)
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft $ENV{WEFT_VERSION} REQUIRED)
endif()

weft_add_plugin(cancel_ratio_plugin examples/plugins/cancel_ratio.cpp)
if(NOT WEFT_SDK_ONLY)
  add_executable(cancel_ratio examples/cancel_ratio.cpp)
  target_link_libraries(cancel_ratio PRIVATE weft::weft)
  file(GENERATE OUTPUT command_folder CONTENT $<TARGET_FILE_DIR:weft::command>)
endif()
