#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/support/stored.hpp"

namespace weft::test {
namespace {

size_t segments_of(Session& session, std::string_view table) {
  return std::stoul(
      answer(session, fmt::format("SELECT segments FROM system.tables WHERE name = '{}'", table)));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(compaction_test, StoredFolder)

BOOST_AUTO_TEST_CASE(many_appends_leave_few_segments_at_a_logarithmic_cost) {
  Session session = open();
  session.run("CREATE TABLE t (s LONG, i LONG) SORTED BY s");
  constexpr int appends = 256;
  constexpr int rows = 2'000;
  std::set<std::filesystem::path> seen;
  size_t written_bytes = 0;
  for (int append = 0; append < appends; ++append) {
    session.execute("INSERT INTO t SELECT range % 7, range FROM range(?, ?)",
                    {append * rows, (append + 1) * rows});
    for (const auto& file : segment_files())
      written_bytes += seen.insert(file).second ? file_size(file) : 0;
    BOOST_REQUIRE_LE(segments_of(session, "t"), 12U);
  }
  BOOST_TEST(segment_files().size() == segments_of(session, "t"));
  BOOST_TEST(written_bytes < size_t{8} * appends * rows * 16);
  BOOST_TEST(answer(session, "SELECT count(*), count(DISTINCT i) FROM t") == "512000|512000");
  BOOST_TEST(answer(session, "SELECT i FROM t WHERE i % 1000 = 0 ORDER BY s") ==
             answer(session, "FROM range(0, 512000, 1000) ORDER BY range % 7"));
}

BOOST_AUTO_TEST_CASE(segments_are_merged_in_the_scan_unless_they_follow_on_from_each_other) {
  Session session = open();
  session.run(R"(CREATE DATABASE d PARTITIONED BY VALUE; USE d;
                 CREATE TABLE t (k INT, a INT, b INT) PARTITIONED BY k SORTED BY (a, b);
                 CREATE FUNCTION f(r TABLE) AS SELECT a, b FROM r ORDER BY a, b;
                 INSERT INTO t VALUES (0, 1, 1), (0, 2, 5); INSERT INTO t VALUES (0, 2, 5), (0, 3, NULL))");
  const std::string query = "FROM mr(sqlDS((FROM t)), f)";
  const auto explains = [&](std::string_view step) {
    return answer(session, "EXPLAIN " + query).find(step) != std::string::npos;
  };
  BOOST_TEST((!explains("sort by") && !explains("merge the sorted")));
  session.run("INSERT INTO t VALUES (0, 3, 9)");
  BOOST_TEST((!explains("sort by") && explains("merge the sorted")));
  BOOST_TEST(answer(session, query) == "1|1; 2|5; 2|5; 3|9; 3|NULL");
}

BOOST_AUTO_TEST_CASE(a_merging_scan_gives_the_order_of_one_write) {
  // Long stretches, short ones and ties; and the first in a group that is split by key.
  for (const auto& [keys, rows] :
       {std::pair{"i % 40 AS a, i AS b", 900'000},
        {"i * 7919 % 10007 AS a, nullif(i % 3, 0) AS b", 90'000},
        {"nullif(i % 5, 2)::STRING AS a, 0 AS b", 60'000},
        {"(i * 31 % 97)::STRING AS a, i % 30000 // 1000 / 2 AS b", 90'000}}) {
    BOOST_TEST_INFO_SCOPE(keys);
    Session session = Session::open();
    session.execute(fmt::format(R"(CREATE DATABASE d PARTITIONED BY VALUE; USE d;
        CREATE VIEW rows AS SELECT i % 2 AS k, {}, i FROM range({}) r(i);
        CREATE TABLE once PARTITIONED BY k SORTED BY (a, b) AS FROM rows;
        CREATE TABLE fed PARTITIONED BY k SORTED BY (a, b) AS FROM rows WHERE i < $1 * 0.7;
        INSERT INTO fed FROM rows WHERE i >= $1 * 0.7 AND i < $1 - 50; INSERT INTO fed FROM rows WHERE i >= $1 - 50)",
                                keys, rows),
                    {rows});
    for (const std::string_view by : {"k, a", "a"}) {
      const auto query = [&](std::string_view table) {
        return fmt::format(
            "SELECT count(*), sum(i * (n % 1009)) FROM (SELECT i, row_number() OVER (PARTITION BY "
            "{} ORDER BY b) AS n FROM {})",
            by, table);
      };
      CHECK_CONTAINS(answer(session, "EXPLAIN " + query("fed")), "merge the sorted");
      BOOST_TEST(answer(session, query("fed")) == answer(session, query("once")));
    }
  }
}

BOOST_AUTO_TEST_CASE(big_tables_are_merged_for_a_join_on_their_sort_key_and_keep_their_text) {
  Session session = Session::open();
  session.run(R"(CREATE VIEW rows AS SELECT 's' || (i * 31 % 401 + i // 100000)::STRING AS s, i,
                     (i * 7 % 1000 + i // 1000)::STRING AS plain, nullif(i % 11, 3)::STRING AS gappy
                 FROM range(600000) r(i);
                 CREATE TABLE t SORTED BY (s, i) AS FROM rows WHERE i < 400000;
                 INSERT INTO t FROM rows WHERE i >= 400000 AND i < 590000; INSERT INTO t FROM rows WHERE i >= 590000)");
  for (const std::string_view join :
       {"JOIN {0} b ON a.s = b.s AND a.i = b.i", "ASOF JOIN {0} b ON a.s = b.s AND a.i > b.i"}) {
    BOOST_TEST_INFO_SCOPE(join);
    const auto query = [&](std::string_view table) {
      return fmt::format(
          "SELECT count(*), sum(a.i * b.plain::LONG), sum(b.i * a.gappy::LONG) FROM {} a {}", table,
          fmt::format(fmt::runtime(join), table));
    };
    CHECK_CONTAINS(answer(session, "EXPLAIN " + query("t")), "merge the sorted");
    BOOST_TEST(answer(session, query("t")) == answer(session, query("rows")));
  }
  BOOST_TEST(answer(session, "EXPLAIN FROM t JOIN (VALUES ('s1')) v(s) USING (s)")
                 .find("merge the sorted") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_merge_fills_in_added_columns) {
  BOOST_TEST(
      read(
          R"(CREATE TABLE t (a INT); INSERT INTO t VALUES (1); ALTER TABLE t ADD b STRING DEFAULT 'x';
      INSERT INTO t VALUES (2, NULL); ALTER TABLE t ADD c INT; INSERT INTO t VALUES (3, 'y', 3);
      INSERT INTO t (a) VALUES (4); FROM t)") == "1|x|NULL; 2|NULL|NULL; 3|y|3; 4|x|NULL");
  BOOST_TEST(segment_files().size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_merge_that_fails_does_not_fail_the_write) {
  open().run("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)");
  const std::filesystem::path first = *segment_files().begin();
  std::filesystem::rename(first, data.path() / "aside");
  open().run("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); INSERT INTO t VALUES (4)");
  std::filesystem::rename(data.path() / "aside", first);
  BOOST_TEST(segment_files().size() == 4U);
  BOOST_TEST(read("INSERT INTO t VALUES (5); FROM t") == "1; 2; 3; 4; 5");
  BOOST_TEST(segment_files().size() == 1U);
}

BOOST_AUTO_TEST_CASE(tables_that_streams_write_or_look_up_are_compacted_and_each_row_is_met_once) {
  Session session = open();
  session.run(R"(CREATE TABLE names (k INT, name INT); CREATE TABLE met (k INT, name INT);
      define stream e (k int);
      from e join names on e.k = names.k select e.k, name insert into table met)");
  for (int i = 0; i < 40; ++i)
    session.execute("INSERT INTO names VALUES (0, ?); INSERT INTO e VALUES (0)", {i});
  BOOST_TEST(answer(session, "SELECT count(*), sum(name) FROM met") == "820|10660");
  BOOST_TEST(segments_of(session, "met") < 4U);
  BOOST_TEST(segments_of(session, "names") < 4U);
  BOOST_TEST(
      answer(
          session,
          R"(TRUNCATE met; UPDATE names SET name = -1 WHERE name = 0; DELETE FROM names WHERE name > 1;
                                INSERT INTO e VALUES (0); SELECT name FROM met)") == "-1; 1");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
