# Each script takes Weft as a user would, and builds and runs outside projects against it.
if(WEFT_SANITIZE OR NOT CMAKE_GENERATOR STREQUAL "Ninja")
  return()
endif()

set(settings
  WEFT_SOURCE=${PROJECT_SOURCE_DIR} WEFT_BUILD=${PROJECT_BINARY_DIR} WEFT_VERSION=${PROJECT_VERSION}
  WEFT_LIBRARIES=${arrow_library_folder} WEFT_WARNINGS_AS_ERRORS=${WEFT_WARNINGS_AS_ERRORS}
  CXX=${CMAKE_CXX_COMPILER})
if(DEFINED ENV{CCACHE_DIR})  # The cache that this build fills, however CTest is started.
  list(APPEND settings CCACHE_DIR=$ENV{CCACHE_DIR})
endif()

foreach(name archive_test git_url_test licences_test prefix_test)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${settings}" SKIP_RETURN_CODE 77 TIMEOUT 1800)
endforeach()
