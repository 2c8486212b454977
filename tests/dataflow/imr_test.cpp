#include <algorithm>
#include <array>
#include <map>

#include <arrow/array.h>
#include <arrow/table.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/model/random.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

const std::array<Options, 2> layouts{Options{.threads = 1}, Options{.threads = 1, .workers = 2}};

/// With `weighed` and `added`, a round multiplies the state by one more than the sum of v.
Session open_with_days(const Options& options) {
  Session session = Session::open(options);
  session.run(R"(
      CREATE DATABASE d PARTITIONED BY VALUE; USE d;
      CREATE TABLE a (day INT, k INT, v LONG) PARTITIONED BY day;
      INSERT INTO a VALUES (1, 1, 1), (2, 2, 2), (2, 1, 2), (3, 2, 4);
      LET ds = sqlDS((SELECT * FROM a));
      LET one = (SELECT 1::LONG AS n);
      CREATE FUNCTION weighed(t TABLE, state TABLE) AS SELECT sum(v * n) AS n FROM t CROSS JOIN state;
      CREATE FUNCTION added(state TABLE, parts TABLE) AS
          SELECT sum(n) AS n FROM (SELECT n FROM state UNION ALL SELECT n FROM parts) u;
      CREATE FUNCTION digits(l TABLE, r TABLE) AS SELECT l.n * 10 + r.n AS n FROM l CROSS JOIN r;
      CREATE FUNCTION Beyond(old TABLE, new TABLE, step LONG DEFAULT 100) AS
          SELECT new.n - old.n > step FROM old CROSS JOIN new)");
  return session;
}

std::string loop(const std::string& until, const std::string& sources = "ds") {
  return "SELECT * FROM imr(" + sources + ", one, weighed, unionAll, added, " + until + ')';
}

int64_t first_value(const arrow::Table& table) {
  return static_cast<const arrow::Int64Array&>(*table.column(0)->chunk(0)).Value(0);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(imr_test)

BOOST_AUTO_TEST_CASE(it_runs_a_count_of_rounds_or_until_a_function_says_stop) {
  for (const Options& options : layouts) {
    Session session = open_with_days(options);
    BOOST_TEST(answer(session, loop("0")) == "1");
    BOOST_TEST(answer(session, loop("1 + 1")) == "100");
    BOOST_TEST(answer(session, "LET rounds = 4;" + loop("rounds")) == "10000");
    BOOST_TEST(answer(session, loop("Beyond")) == "1000");
    BOOST_TEST(answer(session, loop("Beyond(step => 0)")) == "10");
    BOOST_TEST(answer(session, loop("1") + " UNION ALL " + loop("2")) == "10; 100");
    BOOST_TEST(answer(session, "SELECT name FROM system.imdcs") == "");
  }
}

BOOST_AUTO_TEST_CASE(a_reduce_function_folds_each_round_in_source_order) {
  for (const Options& options : layouts) {
    Session session = open_with_days(options);
    BOOST_TEST(answer(session, "SELECT * FROM imr(ds, one, weighed, digits, added, 2)") ==
               std::to_string(145 * 145));
  }
}

BOOST_AUTO_TEST_CASE(shuffled_sources_give_the_same_state) {
  for (const Options& options : layouts) {
    Session session = open_with_days(options);
    for (const char* how : {"VALUE", "HASH, 5", "RANGE, [0, 2, 3, 9]"}) {
      BOOST_TEST(answer(session, loop("3", fmt::format("repartitionDS((SELECT * FROM a), 'k', {})",
                                                       how))) == "1000");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_loop_in_a_final_function_starts_from_the_state_of_each_round) {
  Session session = open_with_days(layouts[0]);
  session.run(R"(CREATE FUNCTION looped(state TABLE, parts TABLE) AS
                     SELECT * FROM imr(ds, state, weighed, unionAll, added, 2))");
  BOOST_TEST(answer(session, "SELECT * FROM imr(ds, one, weighed, unionAll, looped, 3)") ==
             "1000000");
}

BOOST_AUTO_TEST_CASE(an_imdc_of_a_loop_follows_its_input) {
  for (const Options& options : layouts) {
    Session session = open_with_days(options);
    BOOST_TEST(answer(session, "CREATE IMDC c AS " + loop("2") + "; SELECT * FROM c") == "100");
    BOOST_TEST(answer(session, "INSERT INTO a VALUES (4, 1, 10); SELECT * FROM c") == "400");
  }
}

BOOST_AUTO_TEST_CASE(a_bad_end_condition_is_named_and_leaves_nothing_behind) {
  Session session = open_with_days(layouts[0]);
  session.run("CREATE FUNCTION unsure(old TABLE, new TABLE) AS SELECT NULL::BOOL FROM new");
  CHECK_CONTAINS(failure_of(session, loop("-1")), "cannot be negative");
  CHECK_CONTAINS(failure_of(session, loop("added")), "one row of one BOOL");
  CHECK_CONTAINS(failure_of(session, loop("unsure")), "gave NULL");
  BOOST_TEST(answer(session, "SELECT name FROM system.imdcs") == "");
}

BOOST_AUTO_TEST_CASE(lambdas_iterate_over_a_file_that_is_read_only_once) {
  const TemporaryFolder folder;
  const std::string file = folder.write("v.csv", "k,v\n1,1\n2,3\n1,5\n");
  Session session = open_with_days({.threads = 2});
  const Sources sources = session.multi_table_repartition_ds({"SELECT * FROM '" + file + '\''},
                                                             {{"k"}, Repartition::By::value});
  const auto spoil_the_file = [&](const Function::Tables& tables) {
    if (tables[1]->num_rows() != 0) folder.write("v.csv", "k,v\n1,0\n2,0\n");
    return tables[1];
  };
  const auto first = [](const Function::Tables& tables) { return tables[0]; };
  // Of the two groups the second is kept, so each round triples the state.
  session.run("CREATE FUNCTION latest(old TABLE, new TABLE) AS SELECT * FROM new");
  BOOST_TEST(first_value(*session
                              .imr(sources, "SELECT 1::LONG AS n", "weighed", "latest",
                                   spoil_the_file, Function("beyond"))
                              .table()) == 243);
  BOOST_TEST(first_value(*session
                              .imr(session.multi_table_repartition_ds({"SELECT v FROM a"}),
                                   "SELECT 9::LONG AS v", first, spoil_the_file, spoil_the_file,
                                   uint64_t{2})
                              .table()) == 4);
}

BOOST_AUTO_TEST_CASE(kmeans_step_agrees_with_a_naive_model) {
  using Point = std::array<int64_t, 2>;
  const std::vector<Point> centres{{3, 3}, {15, 4}, {3, 3}, {9, 17}, {900, 900}};
  model::Random random(1);
  std::map<size_t, std::array<int64_t, 3>> sums;
  std::string script =
      "CREATE TABLE p (day INT, x DOUBLE, y DOUBLE) PARTITIONED BY day;"
      "INSERT INTO p VALUES (0, NULL, 1)";
  for (int i = 0; i < 500; ++i) {
    const Point point{static_cast<int64_t>(random.below(20)),
                      static_cast<int64_t>(random.below(20))};
    script += fmt::format(", ({}, {}, {})", i % 3, point[0], point[1]);
    const auto nearest = std::ranges::min_element(centres, {}, [&](const Point& centre) {
      return (centre[0] - point[0]) * (centre[0] - point[0]) +
             (centre[1] - point[1]) * (centre[1] - point[1]);
    });
    auto& sum = sums[nearest - centres.begin()];
    sum = {sum[0] + 1, sum[1] + point[0], sum[2] + point[1]};
  }
  script += "; CREATE TABLE main.centres (id INT, x DOUBLE, y DOUBLE);";
  for (size_t id = 0; id < centres.size(); ++id)
    script += fmt::format("INSERT INTO main.centres VALUES ({}, {}, {});", id, centres[id][0],
                          centres[id][1]);
  script += R"(CREATE FUNCTION summed(old TABLE, parts TABLE) AS
      SELECT id, sum(points), sum(x)::LONG, sum(y)::LONG FROM parts GROUP BY id ORDER BY id)";
  Rows wanted;
  for (const auto& [id, sum] : sums)
    wanted.push_back(fmt::format("{}|{}|{}|{}", id, sum[0], sum[1], sum[2]));

  for (const Options& options : layouts) {
    Session session = open_with_days(options);
    session.run(script);
    for (const char* query :
         {"SELECT * FROM summed(a, (SELECT * FROM kmeans_step(ON p ON main.centres DIMENSION)))",
          "SELECT * FROM imr(sqlDS((SELECT * FROM p)), main.centres, kmeans_step, unionAll, "
          "summed, 1)"}) {
      BOOST_TEST(rows_of(session, query) == wanted, boost::test_tools::per_element());
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
