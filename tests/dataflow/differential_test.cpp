// Random tables, layouts and statements, in Weft and in DuckDB. WEFT_TEST_QUERIES asks for a longer
// run, of at least that many queries.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <map>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/model/random_queries.hpp"
#include "tests/support/duckdb.hpp"

namespace weft::test {
namespace {

using namespace model::sql;
using model::Random;

/// Well above the size at which a group is split.
constexpr size_t big_rows = 520'000;

struct Tally {
  size_t agreed = 0;
  size_t with_rows = 0;
  size_t wrong = 0;
  std::map<std::string, size_t> refusals;  ///< By engine and cause.
};

struct Fault {
  std::string problem;
  std::string writes;  ///< All that came before it.
  std::string query;
};

/// The first line, without its place and its numbers.
std::string cause_of(const std::string& failure) {
  std::string cause = failure.substr(0, std::min(failure.find('\n'), size_t{110}));
  std::erase_if(cause, [](char letter) { return letter >= '0' && letter <= '9'; });
  return cause;
}

/// Whether it names SQL that Weft does not have.
bool is_refusal(const std::string& failure) {
  return std::ranges::any_of(
      std::array{"not support", "unknown function", "must be a constant"},
      [&](const char* words) { return failure.find(words) != std::string::npos; });
}

void report(const Fault& fault, size_t count) {
  const std::string script = fault.writes + fault.query + ";\n";
  const std::string stem = std::filesystem::temp_directory_path() /
                           fmt::format("weft-{:08x}", std::hash<std::string>{}(script) >> 32);
  std::ofstream(stem + ".sql") << in_dialect(script, Dialect::weft);
  std::ofstream(stem + ".duckdb.sql") << in_dialect(script, Dialect::duckdb);
  BOOST_ERROR(fmt::format("the shortest of {} statements that differ, as in {}.sql:\n{}\n{}", count,
                          stem, in_dialect(fault.query, Dialect::weft), fault.problem));
}

void compare(Random& random, size_t rows, size_t count, Tally& tally) {
  const Tables tables = random_tables(random, rows);
  Statements source(random, tables.relations);
  std::vector<Statement> statements;
  std::vector<std::string> texts;
  while (statements.size() < count) {
    for (const Statement& statement : source.next()) {
      statements.push_back(statement);
      texts.push_back(in_dialect(statement.sql, Dialect::duckdb));
    }
  }
  const std::vector<Answer> expected =
      ask_duckdb(in_dialect(tables.script, Dialect::duckdb), texts);

  Session session =
      Session::open({.threads = random.pick({1U, 2U, 2U, 5U}),
                     .workers = random.one_in(8) ? 2U : 0U,
                     .memory_bytes = rows > 5'000 && random.one_in(2) ? (1 << 20) + 40 * rows : 0});
  session.run(in_dialect(tables.script, Dialect::weft));
  std::string writes = tables.script;
  std::vector<Fault> faults;
  for (size_t i = 0; i < statements.size(); ++i) {
    const Statement& statement = statements[i];
    BOOST_TEST_CHECKPOINT(statement.sql);
    const Answer answer = ask_weft(session, in_dialect(statement.sql, Dialect::weft));
    const std::string problem =
        difference(answer, expected[i], statement.is_ordered ? RowOrder::fixed : RowOrder::any);
    if (problem.empty()) {
      tally.agreed += statement.writes ? 0 : 1;
      tally.with_rows += answer.rows.empty() ? 0 : 1;
    } else if (!expected[i].failure.empty()) {
      ++tally.refusals["DuckDB: " + cause_of(expected[i].failure)];
    } else if (is_refusal(answer.failure)) {
      ++tally.refusals["Weft: " + cause_of(answer.failure)];
    } else if (!statement.writes &&
               difference(
                   answer,
                   ask_duckdb(in_dialect(writes, Dialect::duckdb) + "PRAGMA disable_optimizer;\n",
                              std::span(texts).subspan(i, 1))[0],
                   statement.is_ordered ? RowOrder::fixed : RowOrder::any)
                   .empty()) {
      ++tally.refusals["DuckDB: it agrees only with its optimiser off"];
    } else {
      faults.push_back({problem, writes, statement.sql});
    }
    // From here on the two might hold different rows.
    if (statement.writes && !problem.empty()) break;
    if (statement.writes) writes += statement.sql + ";\n";
  }
  tally.wrong += faults.size();
  if (faults.empty()) return;
  report(std::ranges::min(faults, {}, [](const Fault& fault) { return fault.query.size(); }),
         faults.size());
}

void check(const Tally& tally) {
  fmt::print("{} queries agree, {} of them with rows; {} do not\n", tally.agreed, tally.with_rows,
             tally.wrong);
  size_t refused = 0;
  for (const auto& [cause, count] : tally.refusals) {
    fmt::print("{:6} refused by {}\n", count, cause);
    refused += count;
  }
  BOOST_TEST(tally.with_rows > tally.agreed / 2);
  BOOST_TEST(refused <= 2 + tally.agreed / 20);
}

size_t queries_wanted() {
  const char* given = std::getenv("WEFT_TEST_QUERIES");
  return given ? std::stoull(given) : 800;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(differential_test)

BOOST_AUTO_TEST_CASE(random_queries_give_the_rows_of_duckdb) {
  constexpr size_t statements = 150;
  Tally tally;
  // A tenth more, for the writes and the refusals.
  model::for_seeds(queries_wanted() * 11 / 10 / statements + 1, [&](Random& random) {
    compare(random, random.pick<size_t>({5, 20, 60, 60, 60, 200, 200, 200, 700, 9000}), statements,
            tally);
  });
  check(tally);
}

BOOST_AUTO_TEST_CASE(so_do_those_over_groups_that_are_big_enough_to_split) {
  const size_t databases = queries_wanted() / 2500;
  Tally tally;
  model::for_seeds(std::max<size_t>(databases, 1), [&](Random& random) {
    compare(random, big_rows, databases == 0 ? 5 : 25, tally);
  });
  check(tally);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
