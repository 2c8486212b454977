find_package(Boost REQUIRED CONFIG COMPONENTS json unit_test_framework)

# One program, whose suites mirror the folders. Each *_test.cpp is the suite of its name, and CTest
# runs the suites side by side.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(fuzz|plugins/libraries)/")
add_subdirectory(fuzz)
add_subdirectory(install)
add_subdirectory(plugins/libraries)
add_executable(weft_tests ${sources})
add_dependencies(weft_tests product cancel_ratio cluster test_plugins)
target_link_libraries(weft_tests PRIVATE weft_actors Parquet::parquet_shared SQLite::SQLite3 hwy::hwy
                                         cppzmq Boost::json Boost::unit_test_framework)
# The tests spend their time in the product, so optimising them would only slow the build.
target_compile_options(weft_tests PRIVATE -O0)
# The exception is the model of streams, which takes long runs of events one at a time.
set_source_files_properties(model/operators.cpp model/streams.cpp model/table.cpp model/value.cpp
                            PROPERTIES COMPILE_OPTIONS -O1)

foreach(source IN LISTS sources)
  if(source MATCHES "/([a-z0-9_]+_test)\\.cpp$")
    add_test(NAME ${CMAKE_MATCH_1} COMMAND weft_tests --run_test=${CMAKE_MATCH_1}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${CMAKE_MATCH_1} PROPERTIES TIMEOUT 600)
  endif()
endforeach()

set_tests_properties(differential_test PROPERTIES TIMEOUT 3600) # WEFT_TEST_QUERIES makes it long.

# The kernels again, as a processor without the widest instructions runs them.
foreach(level avx2 baseline)
  add_test(NAME kernels_${level} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND weft_tests
    --run_test=values_test,key_table_test,expressions_test,joins_test,aggregates_test,sorting_test)
  set_tests_properties(kernels_${level} PROPERTIES ENVIRONMENT WEFT_TEST_SIMD=${level} TIMEOUT 600)
endforeach()

add_test(NAME include_order_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/include_order_test.sh)

# manual_test writes the C++ examples of a page to this file, and then builds it.
file(TOUCH ${CMAKE_CURRENT_BINARY_DIR}/manual_program.cpp)
add_executable(manual_program EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/manual_program.cpp)
set_target_properties(manual_program PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(manual_program PRIVATE weft::weft)
target_compile_options(manual_program PRIVATE -O0)
