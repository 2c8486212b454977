# Contracted multiply-adds would round differently from one processor to the next.
add_compile_options(-Wall -Wextra -Wshadow=local -Wno-missing-field-initializers
                    -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports both inside std::string and std::optional, for correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(WEFT_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

# Only the loops over rows repay -O3; see weft_hot_sources.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)  # Inside a project that chose none.
  string(APPEND CMAKE_CXX_FLAGS " ${CMAKE_CXX_FLAGS_RELEASE}")
endif()
if(WEFT_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${WEFT_SANITIZE})
endif()

# Marks source files whose loops the compiler should vectorise.
function(weft_hot_sources)
  if(NOT WEFT_SANITIZE)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O3)
  endif()
endfunction()

# Arrow may need a newer libstdc++ than the compiler's, which then lies beside it.
get_target_property(arrow_library Arrow::arrow_shared LOCATION)
cmake_path(GET arrow_library PARENT_PATH arrow_library_folder)
link_directories(${arrow_library_folder})

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()
find_program(MOLD_PROGRAM mold)
if(MOLD_PROGRAM)
  add_link_options(-fuse-ld=mold)
endif()
