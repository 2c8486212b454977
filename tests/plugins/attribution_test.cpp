#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

struct Event {
  int key;
  std::string type;
  int time;
};

struct Rule {
  std::string window;
  size_t rows;
  int seconds;
};

/// The touches that the conversion at `index` credits, latest first.
std::vector<size_t> window_of(const std::vector<Event>& events, size_t index, const Rule& rule) {
  std::vector<size_t> window;
  for (size_t i = index; i-- > 0;) {
    if (events[i].key != events[index].key || events[i].type == "buy") break;
    if (events[i].type != "spam" && window.size() < rule.rows &&
        events[index].time - events[i].time <= rule.seconds)
      window.push_back(i);
  }
  return window;
}

/// Each event's key, type, time, credit in millionths and time to conversion.
Rows modelled(const std::vector<Event>& events, const Rule& rule, const std::string& model) {
  std::vector<std::string> credits(events.size(), "0|NULL");
  for (size_t i = 0; i < events.size(); ++i) {
    if (events[i].type != "buy") continue;
    credits[i] = "NULL|NULL";
    const std::vector<size_t> window = window_of(events, i, rule);
    std::vector<double> weights;
    for (size_t rank = 0; rank < window.size(); ++rank) {
      const int age = events[i].time - events[window[rank]].time;
      weights.push_back(model == "'first_click'"        ? rank + 1 == window.size()
                        : model == "'last_click'"       ? rank == 0
                        : model == "'uniform'"          ? 1
                        : model == "'exponential', 0.7" ? std::pow(0.7, rank)
                                                        : std::pow(0.3, age / 60.0));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (size_t rank = 0; rank < window.size(); ++rank) {
      credits[window[rank]] = fmt::format("{}|{}", std::llround(weights[rank] / total * 1e6),
                                          events[window[rank]].time - events[i].time);
    }
  }
  Rows rows;
  for (size_t i = 0; i < events.size(); ++i)
    rows.push_back(
        fmt::format("{}|{}|{}|{}", events[i].key, events[i].type, events[i].time, credits[i]));
  return rows;
}

struct Campaign {
  Campaign() {
    session.run(R"(
        CREATE TABLE ads (u INT, e STRING, ts TIME(3));
        INSERT INTO ads VALUES (1, 'mail', '10:00:00.099'), (1, 'banner', '10:00:00.100'),
            (1, NULL, '10:00:00.400'), (1, 'lost', NULL), (2, 'mail', '09:00:00');
        CREATE TABLE sales (u INT, e STRING, ts TIME(3));
        INSERT INTO sales VALUES (1, 'buy', '10:00:00.400'), (3, 'buy', '11:00:00'))");
  }

  static std::string call(const std::string& clauses,
                          const std::string& second = "sales PARTITION BY u") {
    return fmt::format(
        "SELECT * FROM attribution(ON ads PARTITION BY u ON {} EVENT_COLUMN_NAME('e') "
        "TIMESTAMP_COLUMN_NAME('ts') {}) ORDER BY u, ts, e",
        second, clauses);
  }
  std::string failure(const std::string& clauses) {
    return failure_of(session, call("CONVERSION_EVENT_TYPE_VALUE('buy') " + clauses));
  }

  Session session = Session::open();
};

}  // namespace

BOOST_AUTO_TEST_SUITE(attribution_test)

BOOST_AUTO_TEST_CASE(every_model_and_window_agrees_with_a_naive_model) {
  std::mt19937 random(2);
  const std::vector<std::string> types{"mail", "banner", "search", "video", "spam", "buy"};
  std::vector<Event> events;
  std::vector<std::string> values;
  for (int key = 0; key < 20; ++key) {
    for (int left = random() % 30, time = 0; left > 0; --left) {
      time += 1 + random() % 20;
      events.push_back({key, types[random() % types.size()], time});
      values.push_back(
          fmt::format("({}, '{}', {}, {})", key, events.back().type, time, random() % 3));
    }
  }
  std::ranges::shuffle(values, random);
  Session session = Session::open();
  session.run(
      fmt::format("CREATE TABLE t (k INT, e SYMBOL, ts INT, side INT); INSERT INTO t VALUES {}",
                  fmt::join(values, ",")));

  const std::vector<std::string> calls{
      R"(ON t PARTITION BY k ORDER BY ts
         CONVERSION_EVENT_TYPE_VALUE('buy', 'rent') EXCLUDING_EVENT_TYPE_VALUE('spam'))",
      R"(ON (SELECT 'buy' AS e) AS conversion DIMENSION
         ON (SELECT * FROM t WHERE side = 0) AS a PARTITION BY k ORDER BY ts
         ON (SELECT ts, e, k FROM t WHERE side = 1) AS b PARTITION BY k ORDER BY ts DESC
         ON (SELECT k, e, ts::LONG AS ts FROM t WHERE side = 2) AS c PARTITION BY k
         ON (SELECT 'spam' AS e) AS excluding DIMENSION)"};
  for (const Rule& rule : std::vector<Rule>{{"'rows:3'", 3, 9999},
                                            {"'seconds:30'", 9999, 30},
                                            {"'rows:2&seconds:20'", 2, 20},
                                            {"45", 9999, 45},
                                            {"INTERVAL 1 MINUTE", 9999, 60}}) {
    for (const char* model : {"'first_click'", "'last_click'", "'uniform'", "'exponential', 0.7",
                              "'exponential', 0.3, 'minute'"}) {
      for (const std::string& call : calls) {
        const std::string query = fmt::format(
            R"(SELECT k, e, ts, round(attribution * 1000000)::LONG, time_to_conversion::LONG
               FROM attribution({} EVENT_COLUMN_NAME('e') TIMESTAMP_COLUMN_NAME('ts')
                                WINDOW({}) MODEL({})) ORDER BY k, ts)",
            call, rule.window, model);
        BOOST_TEST_CONTEXT(query) {
          BOOST_TEST(rows_of(session, query) == modelled(events, rule, model),
                     boost::test_tools::per_element());
        }
      }
    }
  }
}

BOOST_FIXTURE_TEST_CASE(the_window_holds_its_edge_and_ties_follow_the_inputs, Campaign) {
  BOOST_TEST(
      answer(session, call("CONVERSION_EVENT_TYPE_VALUE('buy') WINDOW(0.3) MODEL('uniform')")) ==
      "1|mail|10:00:00.099|0.0|NULL; 1|banner|10:00:00.1|0.5|-0.3; "
      "1|buy|10:00:00.4|NULL|NULL; 1|NULL|10:00:00.4|0.5|0.0; 1|lost|NULL|0.0|NULL; "
      "2|mail|09:00:00|0.0|NULL; 3|buy|11:00:00|NULL|NULL");
}

BOOST_AUTO_TEST_CASE(several_inputs_keep_the_type_of_their_time) {
  Session session = Session::open();
  for (const auto& [type, early, late, gap] : std::vector<std::array<std::string, 4>>{
           {"DATE", "2026-01-01", "2026-01-02", "-86400.0"},
           {"TIME(0)", "10:00:00", "10:00:02", "-2.0"},
           {"TIME(9)", "10:00:00", "10:00:00.000000001", "-1e-09"},
           {"TIMESTAMP", "2026-01-01 10:00:00", "2026-01-01 10:01:00", "-60.0"},
           {"DOUBLE", "1.5", "1.75", "-0.25"}}) {
    BOOST_TEST(answer(session, fmt::format(
                                   R"(SELECT ts, attribution, time_to_conversion FROM attribution(
               ON (SELECT 1 AS u, 'buy' AS e, '{2}'::{0} AS ts) AS a PARTITION BY u
               ON (SELECT 1 AS u, 'ad' AS e, '{1}'::{0} AS ts) AS b PARTITION BY u
               EVENT_COLUMN_NAME('e') TIMESTAMP_COLUMN_NAME('ts') CONVERSION_EVENT_TYPE_VALUE('buy')
               WINDOW('rows:1') MODEL('exponential', 0.5, 'second')) ORDER BY ts)",
                                   type, early, late)) ==
               fmt::format("{}|1.0|{}; {}|NULL|NULL", early, gap, late));
  }
}

BOOST_AUTO_TEST_CASE(a_window_may_span_the_chunks_of_a_long_key) {
  Session session = Session::open();
  BOOST_TEST(answer(session, R"(
      CREATE TABLE d (n INT);
      INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
      WITH t AS (SELECT a.n + 10 * b.n + 100 * c.n + 1000 * e.n + 10000 * f.n AS ts
                 FROM d a CROSS JOIN d b CROSS JOIN d c CROSS JOIN d e CROSS JOIN d f)
      SELECT count(*), min(ts), max(ts), min(attribution) = 1 / 70000
      FROM attribution(
          ON (SELECT ts, iif(ts >= 80000, 'buy', 'ad') AS e FROM t) PARTITION BY 1 ORDER BY ts
          EVENT_COLUMN_NAME('e') TIMESTAMP_COLUMN_NAME('ts') CONVERSION_EVENT_TYPE_VALUE('buy')
          WINDOW('rows:70000') MODEL('uniform'))
      WHERE attribution > 0)") == "70000|10000|79999|true");
}

BOOST_FIXTURE_TEST_CASE(bad_clauses_fail, Campaign) {
  for (const char* window :
       {"'rows:x'", "'rows:-1'", "'rows:1&rows:2'", "'rows:1&'", "'days:1'", "'seconds:nan'", "-1"})
    CHECK_CONTAINS(failure(fmt::format("WINDOW({}) MODEL('uniform')", window)), "WINDOW needs");
  CHECK_CONTAINS(failure("WINDOW(1) MODEL('best')"), "uniform or exponential, not best");
  CHECK_CONTAINS(failure("WINDOW(1) MODEL('uniform', 2)"), "takes no parameter");
  CHECK_CONTAINS(failure("WINDOW(1) MODEL('exponential')"), "between 0 and 1");
  CHECK_CONTAINS(failure("WINDOW(1) MODEL('exponential', 1)"), "between 0 and 1");
  CHECK_CONTAINS(failure("WINDOW(1) MODEL('uniform') EXCLUDING_EVENT_TYPE_VALUE('buy')"), "both");
  const std::string rule = "WINDOW(1) MODEL('uniform')";
  CHECK_CONTAINS(failure_of(session, call(rule)), "needs the clause CONVERSION_EVENT_TYPE_VALUE");
  CHECK_CONTAINS(failure_of(session, "SELECT * FROM attribution(ON ads " + rule + ")"),
                 "needs PARTITION BY");
  CHECK_CONTAINS(failure_of(session, call(rule, "sales DIMENSION")), "conversion or excluding");
  CHECK_CONTAINS(
      failure_of(session, call(rule, "(SELECT u, e, 1 AS ts FROM sales) PARTITION BY u")),
      "cast one of them");
  CHECK_CONTAINS(
      failure_of(session, call(rule, "(SELECT u, e, e AS ts FROM sales) PARTITION BY u")),
      "a time or a number");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
