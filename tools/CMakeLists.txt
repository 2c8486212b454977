add_executable(weft_command command/main.cpp command/run.cpp command/interrupts.cpp)
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_command PRIVATE weft::weft CLI11::CLI11 fmt::fmt)
