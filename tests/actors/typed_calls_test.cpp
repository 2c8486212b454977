#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <boost/test/unit_test.hpp>

#include "codecs/arrow_arrays.hpp"
#include "codecs/format_value.hpp"
#include "tests/plugins/built_plugins.hpp"

namespace weft::test {
namespace {

using Tables = Function::Tables;
using By = Repartition::By;

/// Each value is followed by a space.
std::string shown(Result result) {
  std::string text;
  while (const auto arrow_batch = result.next()) {
    const Batch batch = from_arrow(*arrow_batch);
    for (size_t row = 0; row < batch.rows; ++row) {
      for (const Vector& column : batch.columns) text += value_text(column, row) + ' ';
    }
  }
  return text;
}

std::shared_ptr<arrow::Table> first_row(const Tables& tables) { return tables[0]->Slice(0, 1); }

struct Market {
  explicit Market(const Options& options = {.threads = 2}) : session(Session::open(options)) {
    session.run(R"(
        CREATE DATABASE m PARTITIONED BY VALUE; USE m;
        CREATE TABLE a (id LONG, day INT, k STRING) PARTITIONED BY day;
        CREATE TABLE b (id LONG, day INT, "k""ey" STRING) PARTITIONED BY day;
        INSERT INTO a VALUES (1, 1, 'x'), (2, 1, 'it''s'), (3, 2, 'x'), (4, 3, 'y');
        INSERT INTO b VALUES (10, 2, 'it''s'), (20, 4, 'x');
        CREATE FUNCTION ids(l TABLE, r TABLE, scale INT DEFAULT 1) AS
            SELECT sum(id) * scale AS id FROM (SELECT id FROM l UNION ALL SELECT id FROM r);
        CREATE FUNCTION "la""bel"(r TABLE, "te""xt" STRING) AS SELECT "te""xt" AS s, id FROM r)");
  }

  Sources both(const Repartition& how = {}) {
    return session.multi_table_repartition_ds({"SELECT * FROM a -- all", "SELECT * FROM b"}, how);
  }
  Sources days() { return session.multi_table_repartition_ds({"SELECT id FROM a"}); }
  std::string failure(const Sources& sources, Function map) {
    try {
      return shown(session.mr(sources, std::move(map)));
    } catch (const Error& error) {
      return error.what();
    }
  }

  Session session;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(typed_calls_test, Market)

BOOST_AUTO_TEST_CASE(named_functions_map_reduce_and_finish_with_their_arguments) {
  const Sources sources = both();
  BOOST_TEST(shown(session.mr(sources, "ids")) == "3 13 4 20 ");
  BOOST_TEST(shown(session.mr(sources, {"ids", {{"scale", "2"}}}, "unionAll", {}, false)) ==
             "6 26 8 40 ");
  BOOST_TEST(shown(session.mr(sources, "ids", "ids")) == "40 ");
  session.run(load_plugin("test_probes"));
  BOOST_TEST(shown(session.mr(days(), {"repeated", {{"times", "1"}}}, {}, "tally")) == "4 1 1 ");
  BOOST_TEST(answer(session, "SELECT * FROM mr(\"" + sources.name + "\", ids, ids)") == "40");
}

BOOST_AUTO_TEST_CASE(sources_are_repartitioned_by_level_value_range_or_hash) {
  const auto groups = [&](const Repartition& how) { return failure(both(how), "ids"); };
  BOOST_TEST(groups({.columns = {"day"}}) == "3 13 4 20 ");
  BOOST_TEST(groups({{"k", "k\"ey"}, By::value}) == "12 24 4 ");
  BOOST_TEST(groups({{"id"}, By::range, {"0", "3", "100"}}) == "3 37 ");
  BOOST_TEST(groups({{"id"}, By::hash, {"1"}, false}) == "40 ");
  Repartition listed{{"k", "k\"ey"}, By::value, {"x", "it's"}};
  CHECK_CONTAINS(groups(listed), "'y'");
  listed.unmatched = Repartition::Unmatched::drop;
  BOOST_TEST(groups(listed) == "24 12 ");
  listed.unmatched = Repartition::Unmatched::group;
  BOOST_TEST(groups(listed) == "24 12 4 ");
  BOOST_CHECK_THROW(both({.columns = {"absent"}}), Error);
  BOOST_CHECK_THROW(session.multi_table_repartition_ds({}), Error);
}

BOOST_AUTO_TEST_CASE(quotes_in_names_and_values_stay_text) {
  const std::string value = "'), x => (\"\\";
  BOOST_TEST(shown(session.mr(both(), "ids", "ids", {"la\"bel", {{"te\"xt", value}}})) ==
             value + " 40 ");
  CHECK_CONTAINS(failure(both(), "ids\", \"ids"), "unknown function ids\", \"ids");
}

BOOST_AUTO_TEST_CASE(lambdas_map_reduce_in_source_order_and_finish) {
  const auto second = [](const Tables& tables) { return tables.at(1); };
  const auto swapped = [](const Tables& tables) {
    return checked(arrow::ConcatenateTables({tables.at(1), tables.at(0)}));
  };
  BOOST_TEST(shown(session.mr(both(), second)) == "10 2 it's 20 4 x ");
  BOOST_TEST(shown(session.mr(days(), first_row)) == "1 3 4 ");
  BOOST_TEST(shown(session.mr(days(), first_row, swapped)) == "4 3 1 ");
  BOOST_TEST(shown(session.mr(days(), first_row, swapped, first_row)) == "4 ");
  BOOST_TEST(shown(session.mr(days(), first_row, "ids")) == "8 ");
  BOOST_TEST(shown(session.mr(both(), "ids", {}, first_row)) == "3 ");
}

BOOST_AUTO_TEST_CASE(a_lambda_that_goes_wrong_fails_its_call_and_the_next_runs) {
  const auto throwing = [](const Tables& tables) {
    if (tables[0]->num_rows() == 2) throw std::runtime_error("two rows");
    return tables[0];
  };
  const auto wavering = [](const Tables& tables) {
    return checked(tables[0]->RenameColumns({std::to_string(tables[0]->num_rows())}));
  };
  CHECK_CONTAINS(failure(days(), throwing), "a lambda failed: two rows");
  CHECK_CONTAINS(failure(days(), wavering), "other columns");
  CHECK_CONTAINS(failure(days(), [](const Tables&) { return nullptr; }), "gave no table");
  BOOST_TEST(shown(session.mr(days(), first_row)) == "1 3 4 ");
}

BOOST_AUTO_TEST_CASE(workers_run_named_functions_and_refuse_lambdas) {
  Market spread({.workers = 2});
  CHECK_CONTAINS(spread.failure(spread.days(), first_row), "a lambda cannot run in a worker");
  BOOST_TEST(shown(spread.session.mr(spread.both(), "ids", "ids")) == "40 ");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
