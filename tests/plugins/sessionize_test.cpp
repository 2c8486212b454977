#include <algorithm>
#include <random>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/sql.hpp"

namespace weft::test {

BOOST_AUTO_TEST_SUITE(sessionize_test)

BOOST_AUTO_TEST_CASE(sessions_agree_with_a_naive_model_for_each_kind_of_time) {
  std::mt19937 random(5);
  std::vector<std::string> values;
  Rows expected;
  for (int key = 0; key < 40; ++key) {
    // The first key is longer than a chunk.
    const int size = key == 0 ? 70'000 : 1 + random() % 20;
    for (int i = 0, ms = 0, id = 0; i < size; ++i) {
      const int gap_ms = 100 * (random() % 5);
      ms += gap_ms;
      id += i > 0 && gap_ms > 300;
      values.push_back(fmt::format("({}, {})", key, ms));
      expected.push_back(fmt::format("{}|{}|{}", key, ms, id));
    }
  }
  std::ranges::shuffle(values, random);
  Session session = Session::open();
  session.run(fmt::format(R"(
      CREATE DATABASE web PARTITIONED BY HASH(4);
      CREATE TABLE web.t (k INT, ms INT) PARTITIONED BY (k);
      INSERT INTO web.t VALUES {})",
                          fmt::join(values, ",")));

  for (const auto& [time, timeout] : std::vector<std::pair<std::string, std::string>>{
           {"ms", "300"},
           {"ms / 8", "37.5"},
           {"(TIME '00:00:00' + to_milliseconds(ms))::TIME(3)", "0.3"},
           {"TIMESTAMP '2026-01-01 23:00:00' + to_milliseconds(ms)", "INTERVAL 300 MILLISECOND"}}) {
    const Rows rows = rows_of(session, fmt::format(R"(
        SELECT k, ms, sessionid FROM sessionize(ON (SELECT *, {} AS ts FROM web.t)
            PARTITION BY k ORDER BY ts TIMECOLUMN('ts') TIMEOUT({}))
        ORDER BY k, ms)",
                                                   time, timeout));
    BOOST_CHECK_MESSAGE(rows == expected, "the sessions differ for " << time);
  }
}

BOOST_AUTO_TEST_CASE(a_row_with_no_time_has_no_session_and_a_huge_gap_does_not_wrap) {
  Session session = Session::open();
  BOOST_TEST(answer(session, R"(
      CREATE TABLE t (ts LONG);
      INSERT INTO t VALUES (9223372036854775807), (NULL), (-9223372036854775807);
      SELECT sessionid FROM sessionize(ON t PARTITION BY 1 ORDER BY ts TIMECOLUMN('ts') TIMEOUT(5))
      ORDER BY ts)") == "0; 1; NULL");
}

BOOST_AUTO_TEST_CASE(bad_clauses_fail) {
  Session session = Session::open();
  session.run("CREATE TABLE t (k INT, ts TIMESTAMP)");
  const auto failure = [&](const std::string& clauses) {
    return failure_of(session, "SELECT * FROM sessionize(ON t PARTITION BY k " + clauses + ")");
  };
  CHECK_CONTAINS(failure("TIMECOLUMN('ts')"), "TIMEOUT is missing");
  CHECK_CONTAINS(failure("TIMECOLUMN('ts') TIMEOUT(-1)"), "negative");
  CHECK_CONTAINS(failure("TIMECOLUMN('ts') TIMEOUT('soon')"), "needs a number");
  CHECK_CONTAINS(failure("TIMECOLUMN('when') TIMEOUT(1)"), "when");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
