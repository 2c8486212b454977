set(CAPNPC_SRC_PREFIX ${PROJECT_SOURCE_DIR})
set(CAPNPC_OUTPUT_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})
capnp_generate_cpp(schema_sources schema_headers
  schemas/batch.capnp schemas/catalog.capnp schemas/plan.capnp schemas/stream.capnp schemas/envelope.capnp
  schemas/cluster.capnp schemas/plugin_process.capnp schemas/checkpoint.capnp schemas/files.capnp
  schemas/export.capnp schemas/profile.capnp)
add_custom_target(weft_schemas DEPENDS ${schema_sources})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_codecs STATIC ${sources} ${schema_sources})
add_dependencies(weft_codecs weft_schemas)
weft_hot_sources(batch_bytes.cpp canonical_key.cpp cast.cpp from_arrow.cpp gather.cpp
                 cell_reader.cpp csv_file.cpp csv_scanner.cpp type_guess.cpp
                 hash.cpp json_file.cpp parquet_columns.cpp utf8_entries.cpp row_texts.cpp text_pool.cpp to_arrow.cpp text_window.cpp vector.cpp
                 text_rows.cpp parquet_pages.cpp parquet_runs.cpp)
# The C library has iconv, but Arrow may bring another, whose header then comes first.
find_library(ICONV_LIBRARY iconv)
if(ICONV_LIBRARY)
  target_link_libraries(weft_codecs PRIVATE ${ICONV_LIBRARY})
endif()
target_include_directories(weft_codecs PUBLIC include ${PROJECT_SOURCE_DIR})
target_include_directories(weft_codecs SYSTEM PUBLIC ${CAPNPC_OUTPUT_DIR})
target_link_libraries(weft_codecs
  PUBLIC weft::plugin_sdk Arrow::arrow_shared CapnProto::capnp fmt::fmt
  PRIVATE Parquet::parquet_shared hwy::hwy simdjson::simdjson xxHash::headers)
