file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_actors STATIC ${sources})
target_include_directories(weft_actors PUBLIC include)
target_link_libraries(weft_actors PUBLIC weft_dataflow PRIVATE CAF::core cppzmq Threads::Threads)

# The public API: all of the code, but only the headers under include/weft.
add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_include_directories(weft INTERFACE include ../codecs/include)
target_link_libraries(weft INTERFACE Arrow::arrow_shared $<LINK_ONLY:weft_actors>)
target_link_directories(weft INTERFACE ${arrow_library_folder})
target_compile_features(weft INTERFACE cxx_std_20)
