# add_fuzzer(NAME SOURCES...): NAME.cpp as a libFuzzer program, with the codecs and these sources.
# Other builds only compile NAME.cpp, which keeps it current and lets clang-tidy see it.
function(add_fuzzer name)
  if(WEFT_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp ${ARGN})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE weft_codecs)
endfunction()

if(WEFT_FUZZ)
  target_compile_options(weft_codecs PUBLIC -fsanitize=fuzzer-no-link)
endif()

add_fuzzer(envelope ${PROJECT_SOURCE_DIR}/actors/packets.cpp)

file(GLOB parser_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/dataflow/sql/*.cpp)
add_fuzzer(parser ${parser_sources})
