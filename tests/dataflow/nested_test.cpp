#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/batch_bytes.hpp"
#include "codecs/nested_type.hpp"
#include "tests/support/duckdb.hpp"
#include "tests/support/export_folder.hpp"
#include "tests/support/samples.hpp"

namespace weft::test {
namespace {

/// A file that DuckDB has written, as the view `n`.
struct NestedFile : ExportFolder {
  NestedFile() {
    ask_duckdb(fmt::format(R"(COPY (SELECT i AS id,
        CASE i % 4 WHEN 0 THEN NULL WHEN 1 THEN [] ELSE [i::UINTEGER, NULL] END AS l,
        CASE WHEN i % 5 <> 0 THEN {{'a': i / 4, 'it''s': ['x y', '', 'a,''b', 'null', NULL],
          't': TIMESTAMP '2026-01-02 10:00:00', 'd': 1.50, 'b': i % 2 = 0}} END AS s,
        MAP {{'k' || i: [{{'u': UUID '00000000-0000-0000-0000-00000000002a'}}], 'j': NULL}} AS m
        FROM range(3000) t(i)) TO {} (ROW_GROUP_SIZE 2048);)",
                           quoted("n.parquet")),
               std::vector<std::string>{"SELECT 1"});
    session.run(view);
  }

  std::string view = "CREATE VIEW n AS FROM " + quoted("n.parquet") + ";";
};

}  // namespace

BOOST_AUTO_TEST_SUITE(nested_test)

BOOST_AUTO_TEST_CASE(a_slice_of_any_layout_comes_back_as_it_was) {
  const auto& text = arrow::utf8();
  const auto point =
      arrow::struct_({{"x", arrow::int8()}, {"none", arrow::null()}, {"b", arrow::boolean()}});
  struct Case {
    std::shared_ptr<arrow::DataType> given;
    std::shared_ptr<arrow::DataType> kept;
    std::string values;
  };
  for (const auto& [given, kept, values] :
       std::vector<Case>{{arrow::large_list(arrow::large_utf8()), arrow::list(text),
                          R"([["a"], null, [], ["", null, "b"]])"},
                         {arrow::list(arrow::utf8_view()), arrow::list(text),
                          R"([[], ["longer than twelve bytes", "a"]])"},
                         {arrow::list(arrow::dictionary(arrow::int8(), text)), arrow::list(text),
                          R"([["a"], ["b", null, "a"]])"},
                         {arrow::fixed_size_list(point, 2), nullptr,
                          R"([null, [[1, null, true], null], null, [null, [-2, null, false]]])"},
                         {arrow::map(text, arrow::list(arrow::uint64())), nullptr,
                          R"([[], [["k", [18446744073709551615]], ["j", null]], null])"}}) {
    BOOST_TEST_INFO_SCOPE(given->ToString());
    const auto in = arrow_batch({{"c", given, values}})->Slice(1);
    const Vector sent = decode_batch(encode_batch(from_arrow(*in))).columns[0];
    const auto out = arrow::MakeArray(to_arrow(sent));
    BOOST_TEST(out->ValidateFull().ok());
    BOOST_TEST(out->Equals(arrow_batch({{"c", kept ? kept : given, values}})->column(0)->Slice(1)));
  }
}

BOOST_AUTO_TEST_CASE(damaged_values_and_types_are_refused) {
  const Type type = from_arrow(*arrow::list(arrow::int32())).value();
  BOOST_CHECK_THROW(to_arrow(text_constant(std::string("\1\2\0\0\0\1\7", 7), type)), Error);
  BOOST_CHECK_THROW(type_of_shape_record(shape_record(type).substr(0, 40)), Error);
}

BOOST_FIXTURE_TEST_CASE(they_are_passed_on_and_print_as_in_duckdb, NestedFile) {
  const std::vector<std::string> queries{
      "SELECT id, l::TEXT, s::TEXT, m::TEXT FROM (FROM n WHERE id % 7 < 3 ORDER BY id DESC)",
      "SELECT count(l), count(s), count(*) FILTER (l IS NULL), arg_max(m, id)::TEXT FROM n",
      "SELECT a.l::TEXT, b.s::TEXT FROM n a FULL JOIN n b ON a.id = b.id + 9",
      "SELECT l::TEXT FROM (SELECT l FROM n UNION ALL SELECT NULL UNION ALL SELECT l FROM n)",
      "SELECT coalesce(l, lag(l) OVER (PARTITION BY id % 3 ORDER BY id))::TEXT FROM n"};
  const std::vector<Answer> theirs = ask_duckdb(view, queries);
  Session workers = Session::open({.workers = 2, .worker_program = built_program("weft")});
  workers.run(view);
  for (size_t i = 0; i < queries.size(); ++i) {
    for (Session* each : {&session, &workers})
      BOOST_TEST(difference(ask_weft(*each, queries[i]), theirs[i], RowOrder::any) == "");
  }
}

BOOST_FIXTURE_TEST_CASE(they_are_written_with_their_own_types, NestedFile) {
  copy("(FROM n ORDER BY id DESC)", "a.arrow");
  copy("(FROM " + quoted("a.arrow") + " ORDER BY id)", "a.parquet");
  const std::string typed = "SELECT typeof(COLUMNS(*)), COLUMNS(*)::TEXT FROM ";
  const auto both =
      ask_duckdb("", std::vector{typed + quoted("n.parquet"), typed + quoted("a.parquet")});
  BOOST_TEST(both[0].rows.size() == 3000U);
  BOOST_TEST((both[0].rows == both[1].rows));
  copy("(FROM n WHERE id = 2)", "a.json");
  BOOST_TEST(contents_of(place("a.json")) ==
             R"({"id":2,"l":[2,null],"s":{"a":0.5,"it's":["x y","","a,'b","null",null],)"
             R"("t":"2026-01-02T10:00:00","d":1.50,"b":true},)"
             R"("m":{"k2":[{"u":"00000000-0000-0000-0000-00000000002a"}],"j":null}})"
             "\n");
}

BOOST_FIXTURE_TEST_CASE(any_other_use_is_an_error, NestedFile) {
  for (const char* query :
       {"FROM n ORDER BY l", "SELECT DISTINCT s FROM n", "SELECT max(l) FROM n",
        "FROM n WHERE l < l", "SELECT count(DISTINCT m) FROM n", "FROM n a JOIN n b USING (l)",
        "FROM n EXCEPT ALL FROM n", "FROM n WHERE l IN (SELECT l FROM n)",
        "SELECT rank() OVER (ORDER BY l) FROM n", "SELECT first(id ORDER BY l) FROM n",
        "SELECT arg_min(id, l) FROM n", "SELECT least(l, l) FROM n",
        "FROM sources(repartitionDS((FROM n), 'l'))"})
    CHECK_CONTAINS(failure_of(session, query), "a nested value cannot be");
  CHECK_CONTAINS(failure_of(session, "SELECT l::INT FROM n"), "cannot convert");
  CHECK_CONTAINS(failure_of(session, "SELECT coalesce(l, '2026-01-02') FROM n"), "cannot convert");
  CHECK_CONTAINS(failure_of(session, "SELECT l FROM n UNION ALL SELECT m FROM n"), "do not match");
  CHECK_CONTAINS(failure_of(session, "CREATE TABLE t AS FROM n"),
                 "a table cannot hold the column l");
  CHECK_CONTAINS(failure("n", "out", "PARTITION_BY l"), "cannot name a folder");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
