// Feeds the parser any text as a script. It may refuse it, but only as the user's mistake or as
// past a limit, and with a place that lies in the script.

#include "dataflow/sql/parser.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

namespace weft {
namespace {

// Mutation starts from these, and splices their words into other inputs.
constexpr auto samples = std::to_array<std::string_view>({
    "WITH w(a) AS (VALUES (1), (2.5e3)) SELECT DISTINCT ON (a) w.* EXCLUDE (b) REPLACE (1 AS c), "
    "\"x\"\"y\" z FROM w, 'f.csv' WHERE NOT a BETWEEN -1 AND $p OR b NOT LIKE 'é''%' GROUP BY ALL "
    "HAVING a IS NOT DISTINCT FROM NULL ORDER BY 1 DESC NULLS FIRST LIMIT 3 OFFSET 1 -- end",
    "SELECT CASE a WHEN 1 THEN CAST(b AS DECIMAL(9, 2)) ELSE c::TIME(3) END, INTERVAL 5 DAY, "
    "INTERVAL '1 hour', DATE '2026-01-31', extract(year FROM t AT TIME ZONE 'UTC'), [1, 2] /* c */",
    "FROM a FULL OUTER JOIN b USING (k) ASOF LEFT JOIN (c CROSS JOIN d) ON a.t >= c.t SEMI JOIN "
    "range(3) r(i) ON true NATURAL JOIN (FROM e) e",
    "SELECT (SELECT 1) WHERE EXISTS (FROM t) AND a IN (SELECT 1) AND a > ALL (FROM u) UNION ALL BY "
    "NAME (SELECT 2 INTERSECT SELECT 3) EXCEPT ALL SELECT 4",
    "SELECT lag(x IGNORE NULLS) OVER w, sum(DISTINCT x ORDER BY y) FILTER (WHERE b) OVER (w ROWS "
    "BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING) FROM t WINDOW w AS (PARTITION BY k) QUALIFY true",
    "FROM f(ON t AS a PARTITION BY k ORDER BY ts ON (FROM u) DIMENSION SYMBOLS(p = 1 AS H) "
    "RESULT(count(* OF H) AS n)); LET d = g(a => [(FROM t)]); LOAD 'x'; EXPLAIN FROM mr(d, f)",
    "CREATE DATABASE IF NOT EXISTS d PARTITIONED BY VALUE, LIST((1, 2), (3)); USE d; CREATE TABLE "
    "t "
    "(a INT, b SYMBOL) PARTITIONED BY (a) SORTED BY b; DROP TABLE IF EXISTS d.t",
    "CREATE OR REPLACE VIEW v(a) AS FROM t; CREATE TABLE u AS FROM v; CREATE FUNCTION f(t TABLE, n "
    "INT DEFAULT 1) AS FROM t; CREATE PERSISTENT IMDC i MEMORY '1MB' AS FROM t",
    "BEGIN; INSERT INTO t (a) VALUES (1); COPY t FROM 'f' (HEADER true) REPLACE WHERE a = 1; "
    "UPDATE "
    "t SET a = 2 WHERE b; DELETE FROM t; ALTER TABLE t ADD COLUMN c INT DEFAULT 0; COMMIT",
    "COPY (FROM read_csv(['a', 'b'], types = {'x': 'INT'}) GROUP BY GROUPING SETS ((a), ()), CUBE "
    "(b)) TO 'o' (FORMAT csv, PARTITION_BY (a, b)); CREATE TABLE z WITH (COMPRESSION 'zstd') AS "
    "FROM t",
    "define stream s (k string, p double); define partition q by p < 1 as 'a', else as 'b' purge "
    "idle "
    "1 min; from s[p > 2]#window.time(5 sec) as a unidirectional join u on a.k == u.k select k, "
    "avg(p) as m group by k having m > 1 insert into o for expired-events partition by q; "
    "REPLAY t INTO s ORDER BY ts; SUBSCRIBE o; FLUSH s",
});

void parse(std::string_view script) {
  try {
    Lexer lexer(script, {std::make_shared<const std::string>("script"), 1, 1});
    while (const auto statement = next_statement(lexer)) Parser(*statement).statement();
  } catch (const Error& failure) {
    const Location& at = failure.location();
    const auto lines =
        1 + std::ranges::count_if(script, [](char c) { return c == '\n' || c == '\r'; });
    if (failure.kind() == ErrorKind::internal || at.line == 0 || at.line > lines) std::abort();
  }
}

}  // namespace
}  // namespace weft

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  const std::string_view sample = weft::samples[random() % weft::samples.size()];
  std::string text(reinterpret_cast<const char*>(data), size);
  if (random() % 100 == 0) {
    text = sample;
  } else if (random() % 2 == 0) {
    const size_t first = sample.rfind(' ', random() % sample.size()) + 1;
    const std::string words(sample.substr(first, sample.find(' ', first + random() % 20) - first));
    const size_t place = text.rfind(' ', random() % (size + 1)) + 1;
    // Many copies make deep nesting.
    for (size_t copies = random() % 50 == 0 ? 1 + random() % 1200 : 1; copies > 0; --copies)
      text.insert(place, words + ' ');
  } else {
    return LLVMFuzzerMutate(data, size, most);
  }
  return text.copy(reinterpret_cast<char*>(data), most);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  weft::parse({reinterpret_cast<const char*>(data), size});
  return 0;
}
