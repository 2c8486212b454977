#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <random>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

/// A row fits A, B and C by the bits of its flags, and none of them if those are NULL.
using Flags = std::vector<std::optional<unsigned>>;
using Rest = std::function<bool()>;

/// What the model has matched so far.
struct Attempt {
  const Flags& flags;
  size_t start;
  std::string symbols = {};

  size_t row() const { return start + symbols.size(); }
};

/// A pattern's text, and a backtracking matcher for it that calls `rest` after each way to match.
struct Pattern {
  std::string text;
  std::function<bool(Attempt&, const Rest& rest)> match;
};

constexpr unsigned unbounded = 1000;

bool repeat(const Pattern& body, unsigned least, unsigned most, Attempt& at, const Rest& rest) {
  if (most == 0) return rest();
  const size_t before = at.row();
  const Rest again = [&] {
    if (most == unbounded && least <= 1 && at.row() == before) return rest();
    return repeat(body, least - (least > 0), most - (most != unbounded), at, rest);
  };
  return body.match(at, again) || (least == 0 && rest());
}

Pattern random_leaf(std::mt19937& random) {
  const unsigned kind = random() % 14;
  if (kind == 12)
    return {"(^A?)", [](Attempt& at, const Rest& rest) {
              if (at.row() != 0) return false;
              at.symbols = "A";
              if (at.flags[0].value_or(0) & 1 && rest()) return true;
              at.symbols.clear();
              return rest();
            }};
  if (kind == 13) {
    return {"($)",
            [](Attempt& at, const Rest& rest) { return at.row() == at.flags.size() && rest(); }};
  }
  const char symbol = "ABC"[kind % 3];
  return {std::string(1, symbol), [=](Attempt& at, const Rest& rest) {
            if (at.row() == at.flags.size() || !(at.flags[at.row()].value_or(0) >> kind % 3 & 1))
              return false;
            at.symbols.push_back(symbol);
            if (rest()) return true;
            at.symbols.pop_back();
            return false;
          }};
}

Pattern random_pattern(std::mt19937& random, int depth) {
  if (depth == 0) return random_leaf(random);
  const Pattern a = random_pattern(random, depth - 1);
  const Pattern b = random_pattern(random, random() % depth);
  const unsigned kind = random() % 13;
  if (kind < 4) {
    return {a.text + '.' + b.text, [=](Attempt& at, const Rest& rest) {
              return a.match(at, [&] { return b.match(at, rest); });
            }};
  }
  if (kind < 7) {
    return {'(' + a.text + '|' + b.text + ')',
            [=](Attempt& at, const Rest& rest) { return a.match(at, rest) || b.match(at, rest); }};
  }
  struct Count {
    const char* text;
    unsigned least, most;
  };
  const Count count =
      std::vector<Count>{{"?", 0, 1},   {"*", 0, unbounded}, {"+", 1, unbounded},
                         {"{2}", 2, 2}, {"{1,3}", 1, 3},     {"{2,}", 2, unbounded}}[kind - 7];
  return {'(' + a.text + ')' + count.text, [=](Attempt& at, const Rest& rest) {
            return repeat(a, count.least, count.most, at, rest);
          }};
}

void add_matches(const Pattern& pattern, size_t key, const Flags& flags, bool overlap, Rows& rows) {
  for (size_t start = 0; start < flags.size(); ++start) {
    Attempt at{flags, start};
    if (!pattern.match(at, [&] { return !at.symbols.empty(); })) continue;
    std::map<char, std::vector<size_t>> taken;
    for (size_t i = 0; i < at.symbols.size(); ++i) taken[at.symbols[i]].push_back(start + i);
    rows.push_back(fmt::format("{}|{}|{}|{}|{}", key, start, taken['A'], taken['B'], taken['C']));
    if (!overlap) start = at.row() - 1;
  }
}

struct Clicks {
  Clicks() {
    session.run(R"(
        CREATE TABLE clicks (u INT, ts TIME(3), page STRING, n LONG, x DOUBLE);
        INSERT INTO clicks VALUES
            (1, '10:00:03', 'buy', 8, 0.5), (1, '10:00:00', 'home', 1, NULL),
            (1, '10:00:01', NULL, NULL, 1.25), (1, '10:00:02', 'shoes', 4, 2),
            (2, '11:00:00', 'home', 9223372036854775807, 1), (2, '11:00:01', 'buy', 1, 1),
            (3, '12:00:00', 'buy', 1, 1))");
  }

  static std::string call(
      const std::string& pattern, const std::string& result = "count(* OF H) AS n",
      const std::string& symbols = "page = 'home' AS H, TRUE AS P, page = 'buy' AS B") {
    return fmt::format(
        "SELECT * FROM npath(ON clicks PARTITION BY u ORDER BY ts MODE(NONOVERLAPPING) "
        "PATTERN('{}') SYMBOLS({}) RESULT(first(u OF H) AS u, {})) ORDER BY u",
        pattern, symbols, result);
  }
  std::string results(const std::string& result) { return answer(session, call("h.P*.B", result)); }

  Session session = Session::open();
};

}  // namespace

BOOST_AUTO_TEST_SUITE(npath_test)

BOOST_AUTO_TEST_CASE(random_patterns_match_as_a_backtracking_model_does) {
  std::mt19937 random(1);
  std::vector<Flags> keys(30);
  std::vector<std::string> values;
  for (size_t key = 0; key < keys.size(); ++key) {
    for (size_t i = 0, size = 1 + random() % 8; i < size; ++i) {
      const auto flags = random() % 10 ? std::optional<unsigned>(random() % 8) : std::nullopt;
      keys[key].push_back(flags);
      values.push_back(
          fmt::format("({}, {}, {})", key, i, flags ? std::to_string(*flags) : "NULL"));
    }
  }
  std::ranges::shuffle(values, random);
  Session session = Session::open();
  session.run(fmt::format("CREATE TABLE t (k INT, i INT, f INT); INSERT INTO t VALUES {}",
                          fmt::join(values, ",")));

  for (int round = 0; round < 400; ++round) {
    const Pattern pattern = random_pattern(random, 1 + round % 4);
    const bool overlap = random() % 2;
    Rows expected;
    for (size_t key = 0; key < keys.size(); ++key)
      add_matches(pattern, key, keys[key], overlap, expected);
    const std::string query = fmt::format(
        R"(SELECT * FROM npath(ON t PARTITION BY k ORDER BY i MODE({}) PATTERN('{}')
               SYMBOLS(f % 2 = 1 AS A, f // 2 % 2 = 1 AS B, f >= 4 AS C)
               RESULT(first(k OF ANY(A, B, C)) AS k, first(i OF ANY(A, B, C)) AS i,
                      accumulate(i OF A) AS a, accumulate(i OF B) AS b, accumulate(i OF C) AS c))
           ORDER BY k, i)",
        overlap ? "OVERLAPPING" : "NONOVERLAPPING", pattern.text);
    BOOST_TEST_INFO(query);
    BOOST_REQUIRE_EQUAL(answer(session, query), fmt::to_string(fmt::join(expected, "; ")));
  }
}

BOOST_FIXTURE_TEST_CASE(results_follow_sql_on_null_and_on_no_rows, Clicks) {
  BOOST_TEST(results("first(ts OF P) AS a, last(ts OF P) AS b, first(page OF P) AS c") ==
             "1|10:00:01|10:00:02|NULL; 2|NULL|NULL|NULL");
  BOOST_TEST(results("count(* OF P) AS a, count(page OF P) AS b, count(n OF P) AS c, "
                     "count(x OF ANY(H, P)) AS d, count(ts OF P) AS e, count(n > 0 OF P) AS f") ==
             "1|2|1|1|2|2|1; 2|0|0|0|1|0|0");
  BOOST_TEST(results("sum(n - 1 OF P) AS a, sum(x OF ANY(P, B)) AS b") == "1|3|3.75; 2|NULL|1.0");
  BOOST_TEST(results("accumulate(page OF ANY(H, P)) AS a, accumulate(n OF P) AS b") ==
             "1|[home, NULL, shoes]|[NULL, 4]; 2|[home]|[]");
  CHECK_CONTAINS(failure_of(session, call("H.P*.B", "sum(n OF ANY(H, B)) AS s")), "s overflows");
}

BOOST_FIXTURE_TEST_CASE(anchors_need_no_dots, Clicks) {
  BOOST_TEST(answer(session, call("^H . B$")) == "2|1");
  BOOST_TEST(answer(session, call("^.H.B.$")) == "2|1");
}

BOOST_AUTO_TEST_CASE(a_long_key_takes_linear_time_whether_or_not_it_matches) {
  Session session = Session::open();
  session.run(R"(
      CREATE TABLE d (n INT);
      INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
      CREATE TABLE t (i INT);
      INSERT INTO t SELECT a.n + 10 * b.n + 100 * c.n + 1000 * e.n + 10000 * f.n + 100000 * g.n
          FROM d a CROSS JOIN d b CROSS JOIN d c CROSS JOIN d e CROSS JOIN d f CROSS JOIN d g
          WHERE g.n < 2)");
  const auto matches = [&](const char* mode, const char* pattern) {
    return answer(session, fmt::format(
                               R"(SELECT count(*), sum(n), sum(s), max(z)
           FROM npath(ON t PARTITION BY 1 ORDER BY i MODE({}) PATTERN('{}')
               SYMBOLS(TRUE AS P, i < 0 AS B)
               RESULT(count(* OF P) AS n, sum(i OF P) AS s, last(i OF P) AS z)))",
                               mode, pattern));
  };
  BOOST_TEST(matches("OVERLAPPING", "P*.B") == "0|NULL|NULL|NULL");
  BOOST_TEST(matches("OVERLAPPING", "((P*)*|P+)*.B") == "0|NULL|NULL|NULL");
  BOOST_TEST(matches("NONOVERLAPPING", "^P+$") == "1|200000|19999900000|199999");
  BOOST_TEST(matches("NONOVERLAPPING", "P*.B|P") == "200000|200000|19999900000|199999");
  BOOST_TEST(matches("NONOVERLAPPING", "P{100,200}") == "1000|200000|19999900000|199999");
}

BOOST_FIXTURE_TEST_CASE(bad_patterns_say_what_and_where, Clicks) {
  for (const auto& [pattern, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "needs a symbol or '(', at its end"},
           {"H..B", "needs a symbol or '(', at character 3"},
           {"H B", "needs '.' or '|', at character 3"},
           {"H*?", "needs '.' or '|'"},
           {"(H.B", "needs ')'"},
           {"H.Q", "names Q, which is not in SYMBOLS"},
           {"H{,2}", "needs a count"},
           {"H{3,2}", "upper count"},
           {"H{2", "needs '}'"},
           {"H{99999999999999999999}", "limit of 256"},
           {"((($){200}){200}){200}", "limit of 256"},
           {std::string(100'000, '('), "limit of 32"}})
    CHECK_CONTAINS(failure_of(session, call(pattern)), cause);
}

BOOST_FIXTURE_TEST_CASE(bad_symbols_and_results_fail, Clicks) {
  const auto with_symbols = [&](const char* symbols) {
    return failure_of(session, call("H", "count(* OF H) AS n", symbols));
  };
  CHECK_CONTAINS(with_symbols("n > 0"), "condition AS name");
  CHECK_CONTAINS(with_symbols("page AS H"), "must be BOOL");
  CHECK_CONTAINS(with_symbols("TRUE AS H, FALSE AS h"), "defines h twice");
  CHECK_CONTAINS(failure_of(session, call("H", "page AS p")), "function(value OF symbol)");
  CHECK_CONTAINS(failure_of(session, call("H", "median(n OF H) AS m")), "not median");
  CHECK_CONTAINS(failure_of(session, call("H", "sum(page OF H) AS s")), "needs a number");
  CHECK_CONTAINS(failure_of(session, call("H", "last(* OF H) AS z")), "only count takes *");
  CHECK_CONTAINS(failure_of(session, call("H", "last(n OF Q) AS z")), "names Q");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
