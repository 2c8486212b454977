# Plugins that only the tests load.
add_custom_target(test_plugins)

function(add_test_plugin name source)
  weft_add_plugin(test_${name} ${source})
  target_compile_definitions(test_${name} PRIVATE ${ARGN})
  target_compile_options(test_${name} PRIVATE -O0)
  add_dependencies(test_plugins test_${name})
endfunction()

add_test_plugin(probes probes.cpp)
add_test_plugin(faults faults.cpp)
add_test_plugin(keepers keepers.cpp)
add_test_plugin(first_build raw.c)
add_test_plugin(second_build raw.c BUILD=2 SECOND_NAME="only_in_second")
add_test_plugin(other_abi raw.c ABI_VERSION=99)
add_test_plugin(name_twice raw.c SECOND_NAME="BUILD_NUMBER")
add_test_plugin(bundled_name raw.c SECOND_NAME="sessionize")
add_test_plugin(no_entry raw.c weft_plugin=something_else)
