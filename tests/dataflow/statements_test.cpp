#include <boost/test/unit_test.hpp>

#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

struct Tables {
  Tables() {
    session.run(R"(
        CREATE TABLE dim (k INT); INSERT INTO dim VALUES (1), (2), (9);
        CREATE DATABASE v PARTITIONED BY VALUE;
        CREATE TABLE v.t (k INT) PARTITIONED BY k; INSERT INTO v.t VALUES (-1), (1), (2), (2), (NULL);
        CREATE TABLE v.u (k INT) PARTITIONED BY k; INSERT INTO v.u VALUES (1), (3);
        CREATE FUNCTION sizes(t TABLE) AS SELECT group_key(), count(*) FROM t;)");
  }

  std::string ask(std::string_view script) { return answer(session, script); }

  Session session = Session::open();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(statements_test, Tables)

BOOST_AUTO_TEST_CASE(a_parameter_hides_a_column_of_its_name) {
  BOOST_TEST(ask("CREATE FUNCTION f(t TABLE, k INT) AS SELECT count(*) FROM t WHERE t.k = k; FROM "
                 "f(v.t, 2)") == "2");
}

BOOST_AUTO_TEST_CASE(a_map_function_passes_its_key_to_a_helper) {
  BOOST_TEST(ask("CREATE FUNCTION scaled(t TABLE, n LONG) AS SELECT n * count(*) FROM t;"
                 "CREATE FUNCTION f(t TABLE) AS FROM scaled(t, group_key());"
                 "FROM mr(sqlDS((FROM v.t)), f)") == "-1; 1; 4; NULL");
}

BOOST_AUTO_TEST_CASE(reduce_columns_match_by_name_and_never_cross) {
  session.run(
      "CREATE FUNCTION m(t TABLE) AS SELECT 1 AS a, 100 AS b;"
      "CREATE FUNCTION swapped(p TABLE, q TABLE) AS SELECT p.b + q.b AS b, p.a + q.a AS a FROM p, "
      "q;"
      "CREATE FUNCTION crossed(p TABLE, q TABLE) AS SELECT p.b + q.b AS b, p.a + q.a AS c FROM p, "
      "q");
  BOOST_TEST(ask("FROM mr(sqlDS((FROM v.t)), m, swapped)") == "4|400");
  CHECK_CONTAINS(failure_of(session, "FROM mr(sqlDS((FROM v.t)), m, crossed)"), "do not match");
}

BOOST_AUTO_TEST_CASE(a_source_that_joins_has_only_the_groups_that_can_hold_rows) {
  BOOST_TEST(ask("FROM mr(sqlDS((FROM v.t LEFT JOIN v.u USING (k) WHERE k = 1)), sizes)") == "1|1");
  BOOST_TEST(ask("FROM mr(sqlDS((FROM v.t JOIN v.u USING (k))), sizes)") == "1|1");
  BOOST_TEST(ask("FROM mr(sqlDS((FROM v.t JOIN dim USING (k) WHERE t.k % 2 = 0)), sizes)") ==
             "2|2");
}

BOOST_AUTO_TEST_CASE(a_source_may_join_a_query_that_is_seen_whole) {
  BOOST_TEST(
      ask("FROM mr(sqlDS((FROM v.t JOIN (SELECT max(k) AS k FROM v.t) m USING (k))), sizes)") ==
      "-1|0; 1|0; 2|2; NULL|0");
}

BOOST_AUTO_TEST_CASE(filter_and_named_lists_choose_rows) {
  BOOST_TEST(ask("SELECT count(*) FILTER (WHERE k > 0), sum(k) FILTER (WHERE k < 2) FROM v.t") ==
             "3|0");
  BOOST_TEST(ask("LET keys = [2, -1]; SELECT k FROM v.t WHERE k IN keys") == "-1; 2; 2");
}

BOOST_AUTO_TEST_CASE(parameters_take_the_types_that_arithmetic_needs) {
  session.set("n", "12");
  session.set("day", "2020-01-31");
  BOOST_TEST(ask("SELECT $n * $n, $day + INTERVAL 1 MONTH") == "144|2020-02-29 00:00:00");
}

BOOST_AUTO_TEST_CASE(padding_and_a_last_delimiter_in_csv_are_not_data) {
  const TemporaryFolder folder;
  session.run("CREATE TABLE c (a INT, b STRING)");
  const auto copy = [&](std::string_view contents) {
    session.set("file", folder.write("c.csv", contents));
    return failure_of(session, "COPY c FROM $file");
  };
  BOOST_TEST(copy("a, b\n1, x\n2, \"y\"\n") == "no error");
  BOOST_TEST(copy("a,b,\n3, z,\n") == "no error");
  CHECK_CONTAINS(copy("a,b,\n4,p,\n5,q,lost\n"), "line 3: there is a value in an extra column");
  CHECK_CONTAINS(copy("x,y\n6,p\na,b\n7,r\n"), "has no column a");
  BOOST_TEST(ask("FROM c") == "1|x; 2|y; 3| z");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
