# A project of its own too, which builds against an installed Weft.
if(NOT TARGET weft::weft)
  cmake_minimum_required(VERSION 3.16)
  project(weft_examples LANGUAGES C CXX)
  find_package(weft REQUIRED)
endif()

add_executable(cancel_ratio cancel_ratio.cpp)
target_link_libraries(cancel_ratio PRIVATE weft::weft)
add_executable(cluster cluster.cpp)
target_link_libraries(cluster PRIVATE weft::weft)

weft_add_plugin(cancel_ratio_plugin plugins/cancel_ratio.cpp)
weft_add_plugin(my_sqlmr plugins/my_sqlmr.cpp)
weft_add_plugin(row_count plugins/row_count.c)
set(WEFT_EXAMPLE_PLUGINS cancel_ratio_plugin my_sqlmr row_count CACHE INTERNAL "")
