#include <algorithm>
#include <array>
#include <optional>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/model/random.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

/// Queries of a table `{0}`. Both have the columns day, k and v, so that they can be stacked.
const std::vector<std::string> definitions{
    "SELECT * FROM {0}",
    "SELECT * FROM {0} x WHERE v > least_v",
    "SELECT * FROM {0} x WHERE day >= 2",
    "SELECT * FROM scaled({0})",
    "SELECT * FROM mr(ds, total)",
    "SELECT * FROM mr(pairs, joined)",
    "SELECT * FROM mr(pairs, joined, larger)",
    "SELECT * FROM mr(repartitionDS((SELECT * FROM {0}), 'k', HASH, 3), total)",
    "SELECT day, k, sum(v) AS v FROM {0} x GROUP BY day, k",
    "SELECT min(day) AS day, k, sum(v) AS v FROM {0} x GROUP BY k",
    "SELECT max(day) AS day, min(k) AS k, count(*) AS v FROM {0} x",
    "SELECT day, k, v + coalesce(w, 0) AS v FROM {0} x LEFT JOIN main.weights USING (k)",
    "SELECT x.day, x.k, x.v - b.v AS v FROM {0} x JOIN b USING (day, k)",
    "SELECT * FROM {0} x UNION ALL SELECT * FROM b",
    "SELECT * FROM {0} x ORDER BY v DESC, day, k LIMIT 5",
    R"(SELECT day, k, sessionid + v AS v
       FROM sessionize(ON {0} PARTITION BY day ORDER BY v, k TIMECOLUMN('v') TIMEOUT(9)))"};

/// Those that sort give every column a place in the order.
const std::vector<std::string> reads{
    "SELECT * FROM {0}",
    "SELECT v FROM {0} x WHERE day = 2",
    "SELECT count(*) FROM (SELECT * FROM {0} x LIMIT 3) y",
    "SELECT * FROM {0} x ORDER BY v, day, k LIMIT 4",
    "SELECT day, k, v FROM {0} x ORDER BY day, k, v",
    "SELECT day, count(*), sum(v) FROM {0} x GROUP BY day",
    "SELECT k, count(*), sum(v) FROM {0} x GROUP BY k",
    "SELECT x.v, a.v FROM {0} x JOIN a USING (day, k)",
    "SELECT b.v, x.v FROM b LEFT JOIN {0} x USING (day)",
    "SELECT x.v, y.v FROM {0} x JOIN {0} y USING (k)",
    "SELECT * FROM mr(repartitionDS((SELECT * FROM {0}), 'day', VALUE), total)"};

/// A database that changes at random, with IMDCs that may each be built on the one before.
class History {
 public:
  History(uint64_t seed, const Options& options) : random_(seed), options_(options) {
    options_.data = data_.path();
    session_ = Session::open(options_);
    run("CREATE DATABASE d PARTITIONED BY VALUE; USE d");
    for (const char* table : {"a", "b", "main.weights"}) create_table(table);
    for (size_t i = 0; i < names_.size(); ++i) define_name(i);
    for (size_t i = 0; i < imdcs_.size(); ++i) define_imdc(i);
  }

  void step() {
    const size_t choice = random_.below(24);
    const std::string table = random_.pick({"a", "a", "b", "main.weights"});
    if (choice < 6) return insert(table);
    if (choice == 6) return create_table(table);
    if (choice < 9) return define_name(random_.below(names_.size()));
    if (choice < 12) return define_imdc(random_.below(imdcs_.size()));
    if (choice == 12 && random_.one_in(2)) return reopen();
    read(random_.below(imdcs_.size()));
  }

 private:
  struct Defined {
    std::string text;
    std::string base;  ///< If empty, the IMDC before it.
    std::string statement;
    bool is_persistent = false;
  };

  static std::string of(const std::string& query, const std::string& table) {
    return fmt::format(fmt::runtime(query), table);
  }

  /// The query of an IMDC, with no IMDC in it.
  std::string fresh(size_t index) const {
    const Defined& imdc = imdcs_[index];
    return '(' + of(imdc.text, imdc.base.empty() ? fresh(index - 1) : imdc.base) + ')';
  }

  Rows run(const std::string& script) {
    log_ += script + ";\n";
    try {
      return rows_of(*session_, script);
    } catch (const Error& failure) {
      BOOST_FAIL(log_ << failure.what());
      throw;
    }
  }

  void create_table(const std::string& table) {
    run(fmt::format("DROP TABLE IF EXISTS {0}; CREATE TABLE {0} {1}", table,
                    table == "main.weights"
                        ? "(k INT, w LONG)"
                        : std::string("(day INT, k INT, v LONG) PARTITIONED BY day") +
                              random_.pick({"", " SORTED BY k", " SORTED BY v"})));
    if (!random_.one_in(4)) insert(table);
  }

  void insert(const std::string& table) {
    std::string rows;
    for (size_t left = 1 + random_.below(3); left > 0; --left) {
      const std::string day = table.size() == 1 ? fmt::format("{}, ", random_.below(5)) : "";
      const size_t k = random_.below(4);
      rows += fmt::format(",({}{}, {})", day, k, random_.below(50));
    }
    run("INSERT INTO " + table + " VALUES " + rows.substr(1));
  }

  void define_name(size_t index) {
    const std::array<std::string, 7> texts{
        "LET least_v = {}0",
        "LET ds = sqlDS((SELECT * FROM a WHERE day <> {}))",
        "LET pairs = multiTableRepartitionDS([(SELECT * FROM a), (SELECT * FROM b WHERE k <> {})])",
        "CREATE OR REPLACE FUNCTION scaled(t TABLE) AS SELECT day, k, v * {} AS v FROM t",
        "CREATE OR REPLACE FUNCTION total(t TABLE) AS "
        "SELECT min(day) AS day, max(k) AS k, sum(v) + {} AS v FROM t",
        "CREATE OR REPLACE FUNCTION joined(p TABLE, q TABLE) AS SELECT p.day, p.k, "
        "p.v + coalesce(q.v, w, {}) AS v FROM p LEFT JOIN q USING (k) "
        "LEFT JOIN main.weights m ON m.k = p.k",
        "CREATE OR REPLACE FUNCTION larger(l TABLE, r TABLE) AS SELECT * FROM "
        "(SELECT * FROM l UNION ALL SELECT * FROM r) u ORDER BY v DESC, day, k LIMIT 1{}"};
    run(names_[index] = of(texts[index], std::to_string(random_.below(4))));
  }

  void define_imdc(size_t index) {
    Defined& imdc = imdcs_[index];
    if (random_.one_in(2)) {
      run(fmt::format("DROP IMDC IF EXISTS c{}", index));
      imdc.is_persistent = random_.one_in(2);
    }
    imdc.text = random_.pick(definitions);
    imdc.base = index == 0 || random_.one_in(4) ? random_.pick({"a", "b"}) : "";
    const char* memory = random_.pick({"", "", "MEMORY '1KB'"});
    imdc.statement = fmt::format(
        "CREATE {} IMDC c{} {} AS {}", imdc.is_persistent ? "PERSISTENT" : "", index, memory,
        of(imdc.text, imdc.base.empty() ? fmt::format("c{}", index - 1) : imdc.base));
    run(imdc.statement);
  }

  void reopen() {
    log_ += "-- A new session.\n";
    session_.reset();
    options_.threads = 1 + random_.below(3);
    session_ = Session::open(options_);
    run("USE d");
    if (random_.one_in(2)) insert("a");
    for (const std::string& statement : names_) run(statement);
    for (const Defined& imdc : imdcs_) run(imdc.statement);
  }

  void read(size_t index) {
    const std::string name = fmt::format("c{}", index);
    const std::string mapped = "SELECT * FROM mr(sqlDS((SELECT * FROM " + name + ")), scaled)";
    const bool maps =
        random_.one_in(4) &&
        failure_of(*session_, "EXPLAIN " + mapped).find("are not stored partitions") ==
            std::string::npos;
    const std::string query = maps ? "SELECT * FROM scaled({0})" : random_.pick(reads);
    Rows wanted = run(of(query, fresh(index)));
    Rows got = run(maps ? mapped : of(query, name));
    if (query.find("ORDER BY") == std::string::npos) {
      std::ranges::sort(wanted);
      std::ranges::sort(got);
    }
    BOOST_REQUIRE_MESSAGE(
        got == wanted,
        log_ << fmt::format("gave {}\nand not {}", fmt::join(got, "; "), fmt::join(wanted, "; ")));
  }

  model::Random random_;
  TemporaryFolder data_;
  Options options_;
  std::optional<Session> session_;
  std::array<std::string, 7> names_;
  std::array<Defined, 3> imdcs_;
  std::string log_;
};

const std::array<Options, 2> layouts{Options{.threads = 1}, Options{.threads = 1, .workers = 2}};

constexpr std::string_view three_days = R"(
    CREATE DATABASE d PARTITIONED BY VALUE; USE d;
    CREATE TABLE a (day INT, k INT, v LONG) PARTITIONED BY day;
    INSERT INTO a VALUES (1, 1, 1), (2, 1, 2), (3, 2, 4);)";

std::string computed(Session& session) {
  return answer(session, "SELECT name, groups_computed FROM system.imdcs ORDER BY name");
}

}  // namespace

BOOST_AUTO_TEST_SUITE(imdc_lineage_test)

BOOST_AUTO_TEST_CASE(every_read_equals_a_fresh_computation_whatever_came_before) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    History history(seed, layouts[seed % 3 == 2]);
    for (int step = 0; step < 80; ++step) history.step();
  }
}

BOOST_AUTO_TEST_CASE(a_write_computes_only_its_groups_also_through_a_second_imdc) {
  for (const Options& options : layouts) {
    Session session = Session::open(options);
    session.run(std::string(three_days) + R"(
        CREATE FUNCTION total(t TABLE) AS SELECT sum(v) AS v FROM t;
        CREATE IMDC doubled AS SELECT day, 2 * v AS v FROM a;
        CREATE IMDC totals AS SELECT * FROM mr(sqlDS((SELECT * FROM doubled)), total))");
    BOOST_TEST(answer(session, "SELECT * FROM totals") == "2; 4; 8");
    BOOST_TEST(computed(session) == "doubled|3; totals|3");
    BOOST_TEST(answer(session, "INSERT INTO a VALUES (0, 1, 8); SELECT * FROM totals") ==
               "16; 2; 4; 8");
    BOOST_TEST(computed(session) == "doubled|4; totals|4");
    BOOST_TEST(answer(session, "INSERT INTO a VALUES (2, 1, 16); SELECT * FROM totals") ==
               "16; 2; 36; 8");
    BOOST_TEST(computed(session) == "doubled|5; totals|5");
    session.run("CREATE OR REPLACE FUNCTION total(t TABLE) AS SELECT max(v) AS v FROM t");
    BOOST_TEST(answer(session, "SELECT * FROM totals") == "16; 2; 32; 8");
    BOOST_TEST(computed(session) == "doubled|5; totals|9");
  }
}

BOOST_AUTO_TEST_CASE(a_new_session_computes_only_what_changed_since_the_last) {
  const TemporaryFolder data;
  const std::string create = "USE d; CREATE PERSISTENT IMDC c AS SELECT day, -v AS v FROM a;";
  Session::open({.data = data.path()}).run(std::string(three_days) + create);
  size_t day = 3;
  for (Options options : layouts) {
    options.data = data.path();
    Session session = Session::open(options);
    CHECK_CONTAINS(failure_of(session, "SELECT * FROM c"), "run its CREATE PERSISTENT IMDC first");
    session.run(fmt::format("INSERT INTO d.a VALUES ({}, 1, 10);", ++day) + create);
    BOOST_TEST(answer(session, "SELECT v FROM c") ==
               (day == 4 ? "-1; -2; -4; -10" : "-1; -2; -4; -10; -10"));
    BOOST_TEST(computed(session) == "c|1");
  }
}

BOOST_AUTO_TEST_CASE(a_changed_file_or_parameter_is_computed_again) {
  for (const Options& options : layouts) {
    const TemporaryFolder folder;
    folder.write("1.csv", "v\n1\n");
    Session session = Session::open(options);
    session.set("files", folder.path() / "*.csv");
    session.set("plus", "10");
    const std::string create = "CREATE IMDC c AS SELECT v + $plus AS v FROM $files;";
    BOOST_TEST(answer(session, create + create + "SELECT * FROM c") == "11");
    BOOST_TEST(computed(session) == "c|1");
    std::filesystem::rename(folder.write("next", "v\n2\n"), folder.path() / "1.csv");
    BOOST_TEST(answer(session, "SELECT * FROM c") == "12");
    folder.write("2.csv", "v\n3\n");
    session.set("plus", "20");
    BOOST_TEST(answer(session, "SELECT * FROM c") == "12; 13");
    BOOST_TEST(answer(session, create + "SELECT * FROM c") == "22; 23");
  }
}

BOOST_AUTO_TEST_CASE(two_inputs_that_change_places_are_computed_again) {
  const TemporaryFolder folder;
  Session session = Session::open({.threads = 1});
  session.run(R"(SELECT * FROM imdc_adapter(ON (SELECT 1 AS v) IMDC('one') REFRESH('never'));
                 SELECT * FROM imdc_adapter(ON (SELECT 5 AS v) IMDC('five') REFRESH('never')))");
  const auto difference = [&](const std::string& left, const std::string& right) {
    return answer(session, "CREATE IMDC c AS SELECT l.v - r.v AS v FROM " + left +
                               " l CROSS JOIN " + right + " r; SELECT * FROM c");
  };
  BOOST_TEST(difference("one", "five") == "-4");
  BOOST_TEST(difference("five", "one") == "4");
  const std::string two = '\'' + folder.write("two.csv", "v\n2\n") + '\'';
  const std::string nine = '\'' + folder.write("nine.csv", "v\n9\n") + '\'';
  BOOST_TEST(difference(two, nine) == "-7");
  BOOST_TEST(difference(nine, two) == "7");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
