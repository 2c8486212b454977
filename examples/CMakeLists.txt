add_executable(cancel_ratio cancel_ratio.cpp)
target_link_libraries(cancel_ratio PRIVATE weft::weft)
