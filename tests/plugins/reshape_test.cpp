#include <algorithm>
#include <random>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

using boost::test_tools::per_element;

/// Key `k` has rows numbered `i` from 0, in no order.
struct Readings {
  Readings() {
    std::mt19937 random(3);
    std::vector<std::string> values;
    for (int key = 0; key < 50; ++key) {
      for (int i = 0, size = 1 + random() % 6; i < size; ++i) {
        values.push_back(fmt::format(
            "({}, {}, {}, {}, {}.25, DATE '2026-01-{:02}')",
            key == 0 ? "NULL" : std::to_string(key), i,
            random() % 8 ? fmt::format("'s{}'", i) : "NULL",
            random() % 5 ? std::to_string(static_cast<int>(random() % 200) - 100) : "NULL",
            random() % 10, 1 + random() % 28));
      }
    }
    std::ranges::shuffle(values, random);
    session.run(
        fmt::format("CREATE TABLE t (k INT, i INT, s STRING, n LONG, x DOUBLE, d DATE); INSERT "
                    "INTO t VALUES {}",
                    fmt::join(values, ",")));
  }

  std::string pivot_failure(const std::string& clauses) {
    return failure_of(session, "SELECT * FROM pivot(ON t PARTITION BY k " + clauses + ")");
  }
  static std::string unpacking(const std::string& text, const std::string& clauses) {
    return fmt::format(
        "SELECT * FROM unpack(ON (SELECT {}::STRING AS p) DATA_COLUMN('p') "
        "COLUMN_NAMES('a', 'b') {})",
        text, clauses);
  }

  Session session = Session::open();
};

}  // namespace

BOOST_AUTO_TEST_SUITE(reshape_test)

BOOST_FIXTURE_TEST_CASE(pivot_by_position_equals_conditional_aggregates, Readings) {
  BOOST_TEST(rows_of(session, R"(
      SELECT k, n_0, d_0, n_2, d_2
      FROM pivot(ON t PARTITION BY k ORDER BY i PARTITIONS('k') ROWS(3) METRICS('n', 'd'))
      ORDER BY k)") == rows_of(session, R"(
      SELECT k, max(iif(i = 0, n, NULL)), max(iif(i = 0, d, NULL)),
             max(iif(i = 2, n, NULL)), max(iif(i = 2, d, NULL))
      FROM t GROUP BY k ORDER BY k)"),
             per_element());
}

BOOST_FIXTURE_TEST_CASE(pivot_by_key_equals_conditional_aggregates, Readings) {
  const Rows expected = rows_of(session, R"(
      SELECT k, max(iif(s = 's3', x, NULL)), max(iif(s = 's0', x, NULL)), NULL
      FROM t GROUP BY k ORDER BY k)");
  BOOST_TEST(rows_of(session, R"(
      SELECT k, x_s3, x_head, x_absent FROM pivot(ON t PARTITION BY k
          PIVOT_COLUMN('s') PIVOT_KEYS('s3', 's0' AS head, 'absent') METRICS('x'))
      ORDER BY k)") == expected,
             per_element());
  BOOST_TEST(rows_of(session, R"(
      SELECT * FROM pivot(ON t PARTITION BY k PartitionColumns('k')
          PivotColumn('s') PivotKeys('s3', 's0', 'absent') TargetColumns('x'))
      ORDER BY k)") == expected,
             per_element());
}

BOOST_AUTO_TEST_CASE(the_last_row_of_a_pivot_key_wins_across_chunks) {
  Session session = Session::open();
  BOOST_TEST(answer(session, R"(
      CREATE TABLE d (n INT);
      INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
      SELECT i_0, i_9 FROM pivot(
          ON (SELECT f.n AS p, a.n + 10 * b.n + 100 * c.n + 1000 * e.n + 10000 * f.n AS i
              FROM d a CROSS JOIN d b CROSS JOIN d c CROSS JOIN d e CROSS JOIN d f)
          PARTITION BY 1 ORDER BY i PIVOT_COLUMN('p') PIVOT_KEYS(0, 9) METRICS('i')))") ==
             "9999|99999");
}

BOOST_FIXTURE_TEST_CASE(bad_pivot_clauses_fail, Readings) {
  CHECK_CONTAINS(pivot_failure("ROWS(2)"), "METRICS is missing");
  CHECK_CONTAINS(pivot_failure("METRICS('n')"), "either ROWS");
  CHECK_CONTAINS(pivot_failure("METRICS('n') ROWS(1) PIVOT_KEYS('a')"), "either ROWS");
  CHECK_CONTAINS(pivot_failure("METRICS('n') ROWS(0)"), "at least 1");
  CHECK_CONTAINS(pivot_failure("METRICS('n') ROWS(1000000000000)"), "10,000 columns");
  CHECK_CONTAINS(pivot_failure("METRICS('n') PIVOT_KEYS('a')"), "PIVOT_COLUMN is missing");
  CHECK_CONTAINS(pivot_failure("METRICS('n') PIVOT_COLUMN('s') PIVOT_KEYS('a', 'a')"), "a twice");
  CHECK_CONTAINS(pivot_failure("METRICS('nope') ROWS(1)"), "nope");
}

BOOST_FIXTURE_TEST_CASE(unpack_undoes_concatenation, Readings) {
  BOOST_TEST(
      rows_of(session, R"(
      SELECT * FROM unpack(
          ON (SELECT k, concat(i, '::', s, '::', n, '::', x, '::', n > 0, '::extra') AS p, d FROM t)
          DATA_COLUMN('p') COLUMN_NAMES('i', 's', 'n', 'x', 'b') COLUMN_DELIMITER('::')
          COLUMN_TYPES('int', 'varchar', 'LONG', 'double', 'bool'))
      ORDER BY k, i)") ==
          rows_of(session, "SELECT i, coalesce(s, ''), n, x, n > 0, k, d FROM t ORDER BY k, i"),
      per_element());
  BOOST_TEST(answer(session, unpacking("NULL", "COLUMN_TYPES('STRING')")) == "NULL|NULL");
  BOOST_TEST(answer(session, unpacking("' +1 ,'", "OutputDataTypes('INT')")) == "1|NULL");
}

BOOST_FIXTURE_TEST_CASE(a_bad_packed_row_fails_or_is_left_out, Readings) {
  for (const auto& [text, cause] :
       std::vector<std::pair<std::string, std::string>>{{"'1'", "'1' has no piece for b"},
                                                        {"'1,2x'", "'1,2x' has no INT for b"},
                                                        {"'2147483648,1'", "has no INT for a"}}) {
    CHECK_CONTAINS(failure_of(session, unpacking(text, "COLUMN_TYPES('INT')")), cause);
    BOOST_TEST(
        rows_of(session, unpacking(text, "COLUMN_TYPES('INT') IGNORE_BAD_ROWS(true)")).empty());
  }
}

BOOST_FIXTURE_TEST_CASE(bad_unpack_clauses_fail, Readings) {
  const auto failure = [&](const char* clauses) {
    return failure_of(session, unpacking("'1,2'", clauses));
  };
  CHECK_CONTAINS(failure(""), "COLUMN_TYPES is missing");
  CHECK_CONTAINS(failure("COLUMN_TYPES('INT', 'INT', 'INT')"), "one for each name");
  CHECK_CONTAINS(failure("COLUMN_TYPES('DATE')"), "not DATE");
  CHECK_CONTAINS(failure("COLUMN_TYPES('INT') COLUMN_DELIMITER('')"), "cannot be empty");
}

BOOST_AUTO_TEST_CASE(tokenize_gives_back_the_words_of_every_text_column) {
  std::mt19937 random(4);
  Rows words;
  const auto sentence = [&]() -> std::string {
    if (random() % 10 == 0) return "NULL";
    std::string text;
    for (int left = random() % 200; left > 0; --left) {
      if (random() % 5) text += words.emplace_back(fmt::format("é<{}", random() % 1000));
      if (left > 1) text += "<>";
    }
    return '\'' + text + '\'';
  };
  std::vector<std::string> values;
  for (int i = 0; i < 100; ++i) {
    const std::string first = sentence();
    values.push_back(fmt::format("({}, {}, {})", first, i, sentence()));
  }
  std::ranges::sort(words);
  Session session = Session::open();
  session.run(fmt::format("CREATE TABLE t (a STRING, i INT, b SYMBOL); INSERT INTO t VALUES {}",
                          fmt::join(values, ",")));
  BOOST_TEST(
      rows_of(session, "SELECT * FROM tokenize(ON t DELIMITER('<>')) ORDER BY token") == words,
      per_element());
  CHECK_CONTAINS(failure_of(session, "SELECT * FROM tokenize(ON t DELIMITER(''))"),
                 "cannot be empty");
  CHECK_CONTAINS(failure_of(session, "SELECT * FROM tokenize(ON (SELECT i FROM t))"), "no text");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
