file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_dataflow STATIC ${sources})
weft_hot_sources(
  storage/scheme.cpp storage/segment_writer.cpp
  function/extremes.cpp function/sums.cpp function/arithmetic.cpp function/comparison.cpp function/date_parts.cpp
  function/kernel.cpp function/logic.cpp function/maths.cpp function/time_arithmetic.cpp
  function/sliding_aggregate.cpp
  function/bits.cpp function/holistic.cpp function/moments.cpp function/pick.cpp function/pick_fold.cpp
  exec/accumulator.cpp exec/dictionary_memo.cpp exec/distinct_pairs.cpp exec/hash_aggregate.cpp
  exec/call_plugin.cpp exec/hash_join.cpp exec/join_table.cpp exec/key_packing.cpp exec/key_runs.cpp exec/key_table.cpp exec/key_words.cpp
  exec/join_output.cpp exec/join_search.cpp exec/merge_join.cpp exec/merging_scan.cpp exec/range_search.cpp
  exec/overflow.cpp exec/selection.cpp exec/sort_order.cpp
  function/frames.cpp exec/leaders.cpp exec/range_edges.cpp exec/row_runs.cpp
  exec/window_functions.cpp exec/window_rows.cpp
  stream/batch_window.cpp stream/event_order.cpp stream/query_state.cpp stream/router.cpp
  stream/row_store.cpp stream/selector.cpp stream/side_state.cpp stream/sliding_window.cpp
  stream/distinct_count.cpp stream/window_join.cpp)
target_link_libraries(weft_dataflow
  PUBLIC weft_codecs Boost::headers
  PRIVATE weft_bundled ${CMAKE_DL_LIBS}
          ArrowCompute::arrow_compute_shared OpenSSL::Crypto SQLite::SQLite3 hwy::hwy hwy::hwy_contrib
          absl::time re2::re2)
set_source_files_properties(function/plugin_library.cpp PROPERTIES
  COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
