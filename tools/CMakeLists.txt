# The command carries the SDK and the skeleton, so `weft plugin` works wherever it is copied.
include(EmbedFiles)
weft_embed_files(${CMAKE_CURRENT_BINARY_DIR}/sdk_files.inc ${PROJECT_SOURCE_DIR}/plugins/include)
weft_embed_files(${CMAKE_CURRENT_BINARY_DIR}/skeleton_files.inc ${CMAKE_CURRENT_SOURCE_DIR}/command/skeleton)
weft_embed_files(${CMAKE_CURRENT_BINARY_DIR}/page_files.inc ${CMAKE_CURRENT_SOURCE_DIR}/command/page)

add_executable(weft_command command/cluster.cpp command/interrupts.cpp command/main.cpp
  command/plugin.cpp command/printer.cpp command/progress_bar.cpp command/raw_exit.cpp command/run.cpp)
target_sources(weft_command PRIVATE command/profile_charts.cpp command/profile_page.cpp command/profile_section.cpp)
add_executable(weft::command ALIAS weft_command)
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft)
target_link_options(weft_command PRIVATE
  LINKER:--export-dynamic-symbol=_exit LINKER:--export-dynamic-symbol=_Exit)
target_include_directories(weft_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(weft_command PRIVATE weft::weft CLI11::CLI11 fmt::fmt)

file(GLOB shell_sources CONFIGURE_DEPENDS command/shell/*.cpp)
target_sources(weft_command PRIVATE ${shell_sources})
target_link_libraries(weft_command PRIVATE LibEdit::edit)

if(PROJECT_IS_TOP_LEVEL)
  weft_add_plugin(skeleton command/skeleton/plugin.cpp)  # Built here only to be checked.
  foreach(name embedded_bench stream_bench)
    add_executable(${name} bench/${name}.cpp)
    target_link_libraries(${name} PRIVATE weft::weft Parquet::parquet_shared fmt::fmt)
  endforeach()
endif()
