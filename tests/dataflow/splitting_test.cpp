// Big groups are merged and split in ways that small tables never meet. Each layout must give the
// rows that the same query gives inside a function over one unsorted piece, which is never split.

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/support/samples.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

/// A third of the rows have the key 0, and some have none.
constexpr std::string_view rows = R"(
    SELECT i % 2 AS day, CASE WHEN i % 3 = 0 THEN 0 WHEN i % 101 <> 0 THEN i * 7919 % 5000 END AS k,
           's' || (i * 31 % 700)::STRING AS name, i * 13 % 1009 AS v, i
    FROM numbers)";

struct Layouts {
  Layouts() {
    session.run(create_numbers(1'000'000) +
                fmt::format(R"(
        CREATE DATABASE daily PARTITIONED BY VALUE;
        CREATE DATABASE hashed PARTITIONED BY VALUE, HASH(8);
        CREATE TABLE plain {0};
        CREATE TABLE sorted {0} SORTED BY (k, v);
        CREATE TABLE daily.t {0} PARTITIONED BY day SORTED BY (day, k, v);
        CREATE TABLE daily.named {0} PARTITIONED BY day SORTED BY name;
        CREATE TABLE hashed.t {0} PARTITIONED BY (day, name) SORTED BY k;
        INSERT INTO plain {1};)",
                            "(day LONG, k LONG, name STRING, v LONG, i LONG)", rows));
    for (const std::string& table : tables) session.run("INSERT INTO " + table + " FROM plain");
  }

  void check(const std::string& query) {
    session.run("CREATE OR REPLACE FUNCTION f(t TABLE) AS " + query);
    // A LIMIT needs all the rows of its group, so nothing before it or after it is split.
    const Rows wanted = rows_of(session, "FROM mr(sqlDS((FROM plain LIMIT 2000000)), f)");
    BOOST_REQUIRE(!wanted.empty());
    for (const std::string& table : tables) {
      BOOST_TEST_INFO_SCOPE(table << ": " << query);
      BOOST_TEST(rows_of(session, "FROM f(" + table + ")") == wanted,
                 boost::test_tools::per_element());
    }
  }

  std::string plan_of(const std::string& query) { return answer(session, "EXPLAIN " + query); }

  const std::vector<std::string> tables{"sorted", "daily.t", "daily.named", "hashed.t"};
  Session session = Session::open();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(splitting_test, Layouts)

BOOST_AUTO_TEST_CASE(every_layout_gives_the_rows_of_one_piece) {
  check("SELECT k, count(*), sum(v) FROM t GROUP BY k ORDER BY k");
  check("SELECT day, name, min(i) FROM t WHERE v > 3 GROUP BY ALL ORDER BY ALL");
  check("SELECT name, count(DISTINCT k), sum(v) FROM t GROUP BY name ORDER BY name");
  check(
      "SELECT count(*), sum(a.v * b.n) FROM t a LEFT JOIN (SELECT k, count(*) AS n FROM t GROUP BY "
      "k) b USING (k)");
  check("SELECT count(*), sum(a.v - b.k) FROM t a JOIN t b ON a.k = b.k AND a.i = b.i");
  check("SELECT count(*), sum(a.v - b.v) FROM t a LEFT JOIN t b ON a.k = b.i");
  for (const char* query :
       {"SELECT k, name FROM t WHERE v < 500 INTERSECT SELECT k, name FROM t WHERE v > 600 "
        "EXCEPT SELECT k, name FROM t WHERE v % 5 = 0",
        "SELECT k, min(name) AS name FROM t GROUP BY k UNION SELECT k, name FROM t WHERE v < 9",
        "SELECT k, min(name) AS name FROM t GROUP BY k UNION SELECT v, name FROM t WHERE v < 9"})
    check(
        fmt::format("SELECT name, count(*), sum(k) FROM ({}) GROUP BY name ORDER BY name", query));
  check("SELECT i FROM t ORDER BY v DESC, i LIMIT 50");
  check("SELECT i FROM t ORDER BY k NULLS FIRST, i DESC LIMIT 20");
  for (const char* order : {"k, i", "k DESC NULLS FIRST, i", "name, i", "v, i DESC"})
    check(fmt::format(
        "FROM (SELECT i FROM (FROM t ORDER BY {}) LIMIT 999999 OFFSET 1) WHERE i % 997 = 0",
        order));
}

BOOST_AUTO_TEST_CASE(no_row_moves_where_the_sort_key_or_some_levels_serve) {
  for (const char* query :
       {"SELECT k, count(*) FROM daily.t GROUP BY k", "FROM daily.t ORDER BY k",
        "SELECT k FROM daily.t INTERSECT SELECT k FROM sorted EXCEPT SELECT k FROM hashed.t",
        "SELECT a.i FROM sorted a JOIN daily.t b ON a.k = b.k AND a.i = b.i"}) {
    BOOST_TEST_INFO_SCOPE(query);
    CHECK_CONTAINS(plan_of(query), "split into ranges of the sort key");
    BOOST_TEST(plan_of(query).find("stage 2") == std::string::npos);
  }
  CHECK_CONTAINS(
      plan_of("SELECT name, count(DISTINCT v), count(DISTINCT i) FROM hashed.t GROUP BY name"),
      "merged to HASH(8)");
  CHECK_CONTAINS(plan_of("SELECT sum(v) FROM sorted"), "split into stretches of rows");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(splitting_test)

BOOST_AUTO_TEST_CASE(slices_of_segments_with_large_dictionaries_keep_their_text) {
  Session session = Session::open();
  // The days overlap in some of their keys and some of their strings.
  session.run(R"(CREATE DATABASE d PARTITIONED BY VALUE; USE d;
      CREATE VIEW rows AS SELECT i % 4 AS day, i // 200 + i % 4 * 1000 AS k,
          CASE WHEN i % 97 <> 0 THEN 'p' || (i // 4 * 31 % 5003 + i % 4 * 500)::STRING END AS page
      FROM range(900000) r(i);
      CREATE TABLE t PARTITIONED BY day SORTED BY k AS FROM rows;
      ALTER TABLE t ADD tag STRING DEFAULT 'x')");
  const auto query = [](std::string_view rows) {
    return fmt::format(
        "SELECT count(*), count(page), sum(k * n * substring(page, 2)::LONG), min(tag) FROM "
        "(SELECT k, page, tag, count(*) AS n FROM {} GROUP BY ALL)",
        rows);
  };
  CHECK_CONTAINS(answer(session, "EXPLAIN " + query("t")), "all the stored partitions together");
  BOOST_TEST(answer(session, query("t")) ==
             answer(session, query("(SELECT *, 'x' AS tag FROM rows)")));
}

BOOST_AUTO_TEST_CASE(many_partitions_drop_their_repeats_together_before_a_shuffle) {
  Session session = Session::open();
  session.run(R"(CREATE DATABASE d PARTITIONED BY HASH(32); USE d;
      CREATE TABLE t PARTITIONED BY i AS FROM range(3300000) r(i))");
  const std::string query =
      "SELECT i % 2, count(DISTINCT i // 100), count(*) FROM t GROUP BY 1 ORDER BY 1";
  CHECK_CONTAINS(answer(session, "EXPLAIN " + query), "all the stored partitions together");
  BOOST_TEST(answer(session, query) == "0|33000|1650000; 1|33000|1650000");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
