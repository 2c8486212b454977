#include <fstream>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "actors/admission.hpp"
#include "actors/machine.hpp"
#include "tests/support/server.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

constexpr size_t little_memory = 4 << 20;

/// One database, in a session that spills from half a megabyte and in one that never does.
struct TwoSessions {
  TwoSessions() {
    ample.run(R"(
        CREATE TABLE t AS SELECT i, nullif(i * 7919 % 40009, 5) AS k, i % 3 AS few,
            CASE WHEN i % 10 = 0 THEN i ELSE 7 END AS hot, (i * 37 % 2003) / 4 AS x,
            nullif('s' || (i * 31 % 30011)::STRING, 's9') AS s
        FROM range(120000) r(i);
        CREATE TABLE sorted SORTED BY (few, k) AS FROM t)");
  }

  /// In a function, the whole query is one pipeline on one group. Its order is compared too.
  void check(const std::string& query, const std::string& table = "t") {
    BOOST_TEST_INFO_SCOPE(query << " on " << table);
    const std::string script = fmt::format(
        "CREATE OR REPLACE FUNCTION f(a TABLE, b TABLE) AS {0};"
        "FROM mr(multiTableRepartitionDS([(FROM {1}), (FROM {1} WHERE i % 7 <> 0)]), f)",
        query, table);
    const Rows wanted = rows_of(ample, script);
    BOOST_REQUIRE(!wanted.empty());
    BOOST_TEST((rows_of(little, script) == wanted));
  }

  TemporaryFolder data;
  Session ample = Session::open({.data = data.path()});
  Session little = Session::open({.data = data.path(), .memory_bytes = little_memory});
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(spilling_test, TwoSessions)

BOOST_AUTO_TEST_CASE(only_the_small_session_spills) {
  const auto spills = [](Session& session, const std::string& script) {
    const std::string plan = answer(session, script);
    BOOST_REQUIRE(count_of("spilled: ", plan) > 0U);
    return count_of("spilled: 0 B", plan) != count_of("spilled: ", plan);
  };
  for (const char* query :
       {"SELECT count(*) FROM (SELECT lag(s) OVER () AS s FROM (FROM a ORDER BY k)) WHERE s = ''",
        "SELECT max(m) FROM (SELECT median(x) AS m, first(s) FROM a GROUP BY k)",
        "SELECT max(b.s) FROM a JOIN b USING (k)"}) {
    BOOST_TEST_INFO_SCOPE(query);
    const std::string script = fmt::format(
        "CREATE OR REPLACE FUNCTION f(a TABLE, b TABLE) AS {};"
        "EXPLAIN ANALYZE FROM mr(multiTableRepartitionDS([(FROM t), (FROM t)]), f)",
        query);
    BOOST_TEST(spills(little, script));
    BOOST_TEST(!spills(ample, script));
  }
  // No operator holds these rows: it is the output of the tasks that goes to disk.
  const std::string moving = R"(
      CREATE FUNCTION g(a TABLE) AS SELECT sum(i) FROM a;
      EXPLAIN ANALYZE FROM mr(repartitionDS((SELECT i, i // 100000 AS k FROM range(2000000) r(i)), 'k'), g))";
  BOOST_TEST(spills(little, moving));
  BOOST_TEST(!spills(ample, moving));
}

BOOST_AUTO_TEST_CASE(a_sort_merges_its_runs_and_keeps_ties_in_order) {
  for (const char* order :
       {"k", "few", "s DESC, few", "k DESC NULLS FIRST", "x DESC, s NULLS FIRST", "i", "i DESC",
        "hot", "length(s) + few LIMIT 5000000"})
    check(fmt::format("SELECT i, s FROM a ORDER BY {}", order));
}

BOOST_AUTO_TEST_CASE(groups_that_overflow_come_out_in_order_of_first_appearance) {
  for (const char* table : {"t", "sorted"}) {
    check("SELECT k, count(*), sum(i), first(s), median(x) FROM a GROUP BY k", table);
    check("SELECT few, s, count(DISTINCT hot), string_agg(s ORDER BY -i) FROM a GROUP BY ALL",
          table);
    check("SELECT DISTINCT i // 2, hot FROM a", table);
  }
}

BOOST_AUTO_TEST_CASE(groups_overflow_again_where_a_part_is_too_large) {
  BOOST_TEST(answer(little, R"(CREATE FUNCTION f(a TABLE) AS
                 SELECT count(*), sum(n * k), count(*) FILTER (k <> before + 1)
                 FROM (SELECT *, lag(k) OVER () AS before
                       FROM (SELECT i % 1000000 AS k, count(*) AS n FROM a GROUP BY 1));
                 FROM mr(repartitionDS((SELECT i, 0 AS one FROM range(2000000) r(i)), 'one'), f))") ==
             "1000000|999999000000|0");
}

BOOST_AUTO_TEST_CASE(a_join_that_overflows_keeps_the_order_of_its_probe_side) {
  for (const char* table : {"t", "sorted"}) {
    for (const char* query : {
             "SELECT a.i, b.i, b.s FROM a JOIN b USING (k)",
             "SELECT a.i, b.i FROM a LEFT JOIN b ON a.few = b.few AND a.s = b.s AND a.x < b.x",
             "SELECT a.i, b.i FROM a FULL JOIN b ON a.k = b.k + 20000 ORDER BY 1, 2",
             "SELECT a.i, b.i FROM a RIGHT JOIN b ON a.i = b.hot ORDER BY 1, 2",
             "SELECT a.i FROM a SEMI JOIN b ON a.hot = b.hot",
             "SELECT b.i FROM b ANTI JOIN a ON a.i = b.k * 9 ORDER BY 1",
             "SELECT a.i, b.i FROM a JOIN b ON a.k IS NOT DISTINCT FROM b.k AND a.i < b.i",
             "SELECT i, EXISTS (FROM b WHERE b.k = a.i), i IN (SELECT k FROM b) FROM a",
             "SELECT i, (SELECT s FROM b WHERE b.i = a.k) FROM a",
             "SELECT a.i, b.i FROM a ASOF JOIN b ON a.hot = b.hot AND a.i > b.i ORDER BY 1",
         })
      check(query, table);
  }
}

BOOST_AUTO_TEST_CASE(a_key_with_most_of_the_rows_is_paged) {
  check(
      "SELECT i, sum(k) OVER w, lag(s) OVER w, rank() OVER w FROM a "
      "WINDOW w AS (PARTITION BY hot ORDER BY x, i) ORDER BY i");
  check("SELECT i, s, max(k) OVER (PARTITION BY hot) FROM a");
  check(
      "SELECT sum(sessionid) FROM sessionize(ON a PARTITION BY hot ORDER BY k TIMECOLUMN('i') "
      "TIMEOUT(9))");
}

BOOST_AUTO_TEST_CASE(a_load_that_spills_gives_sorted_segments_that_follow_one_another) {
  little.run("CREATE TABLE again SORTED BY (few, k) AS FROM t");
  BOOST_TEST((rows_of(ample, "FROM again") == rows_of(ample, "FROM sorted")));
  little.run("UPDATE sorted SET k = -k WHERE few = 1");
  BOOST_TEST(answer(ample, "SELECT count(*), sum(abs(k)) FROM sorted") ==
             answer(ample, "SELECT count(*), sum(k) FROM t"));
}

BOOST_AUTO_TEST_CASE(what_cannot_fit_is_named_with_its_key_and_size) {
  const std::string failure = failure_of(
      little,
      "SELECT max(m) FROM (SELECT lag(i) OVER (PARTITION BY iif(i < 9, 'IBM', 'AAPL') ORDER BY i) "
      "AS m FROM range(9000000) r(i))");
  for (const char* part : {"the window over at least ", " rows of the key 'AAPL' needs over ",
                           "memory limit of 4 MiB"})
    CHECK_CONTAINS(failure, part);
  check("SELECT i FROM a ORDER BY k");
}

BOOST_AUTO_TEST_CASE(big_groups_take_turns_on_many_threads) {
  Session crowded =
      Session::open({.data = data.path(), .threads = 16, .memory_bytes = little_memory});
  const std::string job = R"(
      CREATE FUNCTION f(a TABLE) AS SELECT sum(i * n) FROM (
          SELECT i, row_number() OVER (ORDER BY x, i) AS n FROM a);
      FROM mr(repartitionDS((SELECT i, x, j FROM t, range(8) r(j)), 'j'), f))";
  BOOST_TEST(answer(crowded, job) == answer(ample, job));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(spilling_test)

BOOST_AUTO_TEST_CASE(two_tasks_of_any_size_are_admitted_and_small_ones_beside_them) {
  Admission admission(800);
  Admission::Ticket first = admission.admit(SIZE_MAX);
  const Admission::Ticket second = admission.admit(5'000);
  BOOST_TEST((first && second));
  BOOST_TEST(!admission.admit(201));
  BOOST_TEST(!!admission.admit(200));
  first.reset();
  BOOST_TEST(!!admission.admit(5'000));
}

BOOST_AUTO_TEST_CASE(the_least_limit_of_the_control_groups_counts) {
  const TemporaryFolder root;
  const auto write = [&](const std::string& name, std::string_view text) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text;
  };
  BOOST_TEST(control_group_bytes(root.path()) == UINT64_MAX);
  write("proc/self/cgroup", "5:cpu,cpuacct:/x\n4:memory:/docker/abc\n0::/jobs/7\n");
  write("sys/fs/cgroup/jobs/7/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/memory.max", "3000\n");
  BOOST_TEST(control_group_bytes(root.path()) == 3'000U);
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  BOOST_TEST(control_group_bytes(root.path()) == 2'000U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
