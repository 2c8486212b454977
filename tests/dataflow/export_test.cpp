#include <algorithm>

#include <arrow/type.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "tests/support/duckdb.hpp"
#include "tests/support/export_folder.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view all_columns =
    "(b BOOL, i8 TINYINT, i16 SHORT, i32 INT, i64 LONG, f FLOAT, d DOUBLE, small DECIMAL(5, 2),"
    " big DECIMAL(38, 10), s STRING, y SYMBOL, x BLOB, day DATE, t0 TIME(0), t3 TIME(3), t9 TIME,"
    " s0 TIMESTAMP(0), s3 TIMESTAMP(3), s6 TIMESTAMP, s9 TIMESTAMP(9), z TIMESTAMPTZ, v INTERVAL)";
constexpr std::string_view all_values = R"(
    (true, -128, -32768, -2147483648, -9223372036854775808, 0.1, 0.30000000000000004, -0.05,
     '-9999999999999999999999999999.9999999999', 'a,"b"
c', 'é', '\x00\xFF"', '0001-01-01', '00:00:01', '23:59:59.999', '09:30:00.000000001',
     '1969-12-31 23:59:59', '2026-01-02 03:04:05.006', '9999-12-31 23:59:59.999999',
     '2026-01-02 03:04:05.123456789', '2026-01-02 03:04:05+02', '-14 months -3 days -1 nanosecond'),
    (false, 127, 32767, 2147483647, 9223372036854775807, 'inf', 'nan', 999.99, 0, '', '', '',
     '9999-12-31', '12:00:00', '00:00:00', '23:59:59.1', '2026-01-02', '2026-01-02', '0001-01-01',
     '1970-01-01', '1970-01-01', '0 seconds'))";

struct EveryType : ExportFolder {
  EveryType() {
    session.run(
        fmt::format("CREATE TABLE t {}; INSERT INTO t VALUES {}; INSERT INTO t (b) VALUES (NULL);"
                    "INSERT INTO t (s, y, d) VALUES ('NULL', ' ', -1e300);",
                    all_columns, all_values));
  }

  std::string schema_of(const std::string& from) {
    return session.run("FROM " + from).schema()->ToString();
  }
};

constexpr std::string_view many_rows =
    "SELECT range AS i, range % 7 AS k, iif(range % 11 = 0, NULL, 'w' || range % 100) AS w,"
    " 'u' || range AS u, range / 8 AS d FROM range(700000)";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(export_test, ExportFolder)

BOOST_FIXTURE_TEST_CASE(every_type_comes_back_from_every_format, EveryType) {
  for (const std::string file : {"t.parquet", "t.arrow", "t.arrows", "t.csv", "t.tsv", "t.jsonl",
                                 "t.csv.gz", "t.json.zst"}) {
    BOOST_TEST_INFO_SCOPE(file);
    copy("t", file);
    session.run(fmt::format("CREATE OR REPLACE TABLE back {}; COPY back FROM {}", all_columns,
                            quoted(file)));
    BOOST_TEST(answer(session, "FROM back") == answer(session, "FROM t"));
  }
  for (const std::string file : {"t.parquet", "t.arrow", "t.arrows"}) {
    BOOST_TEST(schema_of(quoted(file)) == schema_of("t"));
    BOOST_TEST(answer(session, "SELECT i8 FROM " + quoted(file) +
                                   " WHERE v < INTERVAL 0 DAY AND t0 = '00:00:01'") == "-128");
  }
}

BOOST_FIXTURE_TEST_CASE(duckdb_and_polars_read_the_types, EveryType) {
  copy("t", "t.parquet");
  copy("t", "t.arrow");
  const std::string query =
      "SELECT b, i8, i16, i32, i64, small, big, s, y, x, day, t3, s0, s6, s9 FROM ";
  const std::vector<std::string> statements{query + quoted("t.parquet")};
  BOOST_TEST(difference(ask_weft(session, query + "t"), ask_duckdb("", statements)[0],
                        RowOrder::fixed) == "");
  copy("(SELECT * EXCLUDE (v) FROM t)", "t.arrow");
  for (const char* frame : {"pl.read_parquet('t.parquet')", "pl.read_ipc('t.arrow')"}) {
    BOOST_TEST(
        polars(fmt::format("{}.select('i8', 'y', pl.col('s9').dt.nanosecond()).rows()", frame)) ==
        "[(-128, 'é', 123456789), (127, '', 0), (None, None, None), (None, ' ', None)]");
  }
}

BOOST_AUTO_TEST_CASE(many_chunks_keep_their_order_and_are_the_same_bytes_on_workers) {
  Session workers = Session::open({.workers = 2, .worker_program = built_program("weft")});
  const std::string check =
      "SELECT count(*), count(w), sum(d), count(*) FILTER (i <> n OR u <> 'u' || n) FROM "
      "(SELECT *, row_number() OVER () - 1 AS n FROM {})";
  for (const std::string file : {"a.parquet", "a.csv", "a.csv.gz", "a.json.zst", "a.arrow"}) {
    BOOST_TEST_INFO_SCOPE(file);
    copy(fmt::format("({})", many_rows), file);
    workers.run(fmt::format("COPY ({}) TO {}", many_rows, quoted("w" + file)));
    BOOST_TEST((contents_of(place(file)) == contents_of(place("w" + file))));
    const std::vector<std::string> statements{fmt::format(fmt::runtime(check), quoted(file))};
    BOOST_TEST(answer(session, statements[0]) == "700000|636363|30624956250.0|0");
    if (!file.ends_with("arrow"))
      BOOST_TEST(difference(ask_weft(session, statements[0]), ask_duckdb("", statements)[0],
                            RowOrder::any) == "");
  }
  BOOST_TEST(
      polars("[f['i'].to_list() == list(range(700000)) for f in (pl.read_parquet('a.parquet'),"
             " pl.read_csv('a.csv.gz'), pl.read_ndjson('a.json.zst'), pl.read_ipc('a.arrow'))]") ==
      "[True, True, True, True]");
}

BOOST_AUTO_TEST_CASE(parquet_has_the_row_groups_codec_and_statistics_that_are_asked_for) {
  for (const std::string codec : {"none", "snappy", "gzip", "brotli", "lz4", "zstd"}) {
    copy("(FROM range(2500))", "a.parquet", "ROW_GROUP_SIZE 1000, COMPRESSION " + codec);
    BOOST_TEST(answer(session, "SELECT sum(range) FROM " + quoted("a.parquet")) == "3123750");
  }
  const auto footer = parquet::ParquetFileReader::OpenFile(place("a.parquet"))->metadata();
  BOOST_TEST(footer->num_row_groups() == 3);
  BOOST_TEST((footer->RowGroup(2)->ColumnChunk(0)->compression() == arrow::Compression::ZSTD));
  const std::vector<std::string> statements{
      "SELECT stats_min_value::INT, stats_max_value::INT FROM parquet_metadata(" +
      quoted("a.parquet") + ")"};
  BOOST_TEST(difference(ask_weft(session, "VALUES (0, 999), (1000, 1999), (2000, 2499)"),
                        ask_duckdb("", statements)[0], RowOrder::fixed) == "");
}

BOOST_AUTO_TEST_CASE(parquet_pages_hold_any_pattern_of_runs_and_nulls) {
  std::string columns;
  // The length of the runs, the number of values, and the length of the runs of NULLs.
  for (const auto& [run, values, gap] : std::vector<std::array<int, 3>>{{1, 1, 1},
                                                                        {1, 2, 400000},
                                                                        {31, 3, 33},
                                                                        {33, 257, 7},
                                                                        {1, 30000, 400000},
                                                                        {1, 999983, 64},
                                                                        {100, 5, 150000}}) {
    const std::string value = fmt::format(
        "iif(range // {} % 3 = 1, NULL, range // {} * 7919 % {} - 1)", gap, run, values);
    for (const char* type : {"INT", "LONG", "DOUBLE", "DECIMAL(9, 2)", "STRING"})
      columns += fmt::format(", {}::{} AS c{}", value, type, columns.size());
  }
  for (const auto& [rows, group] : {std::pair{330'001, 400'000}, {5'000, 37}}) {
    const std::string query =
        fmt::format("SELECT range, 'same' AS s, NULL::INT AS n {} FROM range({})", columns, rows);
    copy('(' + query + ')', "a.parquet", fmt::format("ROW_GROUP_SIZE {}", group));
    copy('(' + query + ')', "a.arrow");
    BOOST_TEST(polars("pl.read_parquet('a.parquet').equals(pl.read_ipc('a.arrow'))") == "True");
    copy("(FROM " + quoted("a.parquet") + ")", "back.arrow");
    BOOST_TEST(polars("pl.read_ipc('back.arrow').equals(pl.read_ipc('a.arrow'))") == "True");
    const std::string digest = "SELECT sum(hash(t)) FROM ({}) t";
    const auto both =
        ask_duckdb("CREATE MACRO iif(c, a, b) AS if(c, a, b);",
                   std::vector{fmt::format(fmt::runtime(digest), query),
                               fmt::format(fmt::runtime(digest), "FROM " + quoted("a.parquet"))});
    BOOST_TEST(both[0].rows.at(0) == both[1].rows.at(0));
  }
}

BOOST_AUTO_TEST_CASE(csv_quotes_what_could_be_misread) {
  const std::string rows =
      "(FROM (VALUES (1.5, 'NA', ''), (NULL, NULL, NULL), (0, 'a.b', 'c,d')) t(\"x.\", s, s2))";
  copy(rows, "a.csv");
  BOOST_TEST(contents_of(place("a.csv")) == "x.,s,s2\n1.5,NA,\"\"\n\"\",,\n0.0,a.b,\"c,d\"\n");
  copy(rows, "a.csv", "DELIMITER '.', NULL 'NA', HEADER false");
  BOOST_TEST(contents_of(place("a.csv")) == "\"1.5\".\"NA\".\"\"\nNA.NA.NA\n\"0.0\".\"a.b\".c,d\n");
}

BOOST_AUTO_TEST_CASE(a_row_that_would_be_read_as_blank_is_refused) {
  const std::string rows = "(FROM (VALUES ('a', ''), (NULL, NULL)) t(s, s2))";
  CHECK_CONTAINS(failure_of(session, "COPY " + rows + " TO " + quoted("a.csv")), "(NULL 'NA')");
  BOOST_TEST(!fs::exists(place("a.csv")));
  copy(rows, "a.csv", "NULL 'NA'");
  BOOST_TEST(answer(session, "FROM read_csv(" + quoted("a.csv") + ", nullstr = 'NA')") ==
             "a|; NULL|NULL");
}

BOOST_AUTO_TEST_CASE(no_rows_give_a_file_with_the_columns) {
  const std::string none = "(SELECT 1 AS a, 'x' AS A WHERE false)";
  for (const std::string file : {"a.parquet", "a.arrow", "a.csv"}) {
    copy(none, file);
    BOOST_TEST(answer(session, "SELECT count(a), count(A_1) FROM " + quoted(file)) == "0|0");
  }
  copy(none, "folder", "PARTITION_BY a");
  BOOST_TEST(fs::is_empty(place("folder")));
}

BOOST_AUTO_TEST_CASE(any_key_reads_back_the_same_everywhere) {
  session.run(R"(CREATE TABLE t (k STRING, v INT);
      INSERT INTO t VALUES ('a/b', 1), ('..', 2), ('.', 3), ('', 4), (NULL, 5), ('NULL', 6), ('null', 7),
        ('é 日本', 8), ('a=b%2F*', 9), ('\
', 10), (repeat('日', 80), 11), ('../../x', 12))");
  const auto check = [&](const std::string& folder) {
    copy("t", folder, "FORMAT parquet, PARTITION_BY (k)");
    const std::string query = "SELECT k, v FROM " + quoted(folder + "/*/*.parquet") + " ORDER BY v";
    BOOST_TEST(answer(session, query) == answer(session, "FROM t"));
    BOOST_TEST(difference(ask_weft(session, "FROM t"), ask_duckdb("", std::vector{query})[0],
                          RowOrder::fixed) == "");
    copy("t", "whole.parquet");
    BOOST_TEST(polars(fmt::format("pl.read_parquet('{}').select('k', 'v').sort('v').equals("
                                  "pl.read_parquet('whole.parquet'))",
                                  folder)) == "True");
  };
  check("short");
  BOOST_TEST(fs::exists(place("short/k=a%2Fb/data_0.parquet")));
  session.run("INSERT INTO t VALUES (repeat('z', 5000), 13), (repeat('z', 5001), 14)");
  check("long");
  BOOST_TEST(names() == "long short whole.parquet");
}

BOOST_AUTO_TEST_CASE(a_key_has_one_file_in_order_whether_or_not_its_rows_must_move) {
  session.run(
      fmt::format("CREATE DATABASE d PARTITIONED BY VALUE, HASH(3); USE d;"
                  "CREATE TABLE t PARTITIONED BY (k, i) AS {}",
                  many_rows));
  const auto plan = [&](const std::string& keys) {
    return answer(session, "EXPLAIN COPY t TO " + quoted("no") + " (PARTITION_BY " + keys + ")");
  };
  BOOST_TEST(plan("k").find("shuffle") == std::string::npos);
  CHECK_CONTAINS(plan("w"), "shuffle");
  copy("t", "kept", "FORMAT parquet, PARTITION_BY k");
  BOOST_TEST(rows_of(session, "SELECT i, w FROM " + quoted("kept/k=3/data_0.parquet")) ==
             rows_of(session, "SELECT i, w FROM t WHERE k = 3"));
  copy("(FROM t ORDER BY i DESC)", "moved", "PARTITION_BY (w, k), COMPRESSION gzip");
  BOOST_TEST(rows_of(session, "SELECT i FROM " + quoted("moved/w=w5/k=3/data_0.csv.gz")) ==
             rows_of(session, "SELECT i FROM t WHERE w = 'w5' AND k = 3 ORDER BY i DESC"));
  BOOST_TEST(answer(session, "SELECT count(*), count(w) FROM " + quoted("moved")) ==
             "700000|636363");
  BOOST_TEST(names() == "kept moved");
}

BOOST_AUTO_TEST_CASE(what_is_there_stays_until_all_is_written) {
  const std::string rows = "(SELECT range % 2 AS k, range AS v FROM range(4))";
  const std::string failing =
      "(SELECT range % 2 AS k, iif(range = 900000, 'x', '1')::INT AS v FROM range(1000000))";
  folder.write("a.csv", "old");
  folder.write("out/k=9/mine.csv", "old");
  CHECK_CONTAINS(failure(failing, "a.csv"), "cannot convert 'x'");
  CHECK_CONTAINS(failure(failing, "out", "PARTITION_BY k, OVERWRITE"), "cannot convert 'x'");
  CHECK_CONTAINS(failure(rows, "out", "PARTITION_BY k"), "is not empty\n  add OVERWRITE");
  CHECK_CONTAINS(failure(rows, "out"), "is not a regular file");
  CHECK_CONTAINS(failure(rows, "a.csv", "PARTITION_BY k, OVERWRITE"), "is not a folder");
  BOOST_TEST(contents_of(place("a.csv")) + contents_of(place("out/k=9/mine.csv")) == "oldold");

  fs::permissions(place("a.csv"), fs::perms::owner_read | fs::perms::owner_write);
  copy(rows, "a.csv");
  BOOST_TEST((fs::status(place("a.csv")).permissions() ==
              (fs::perms::owner_read | fs::perms::owner_write)));
  copy("(SELECT k, v + 1 AS v FROM " + quoted("a.csv") + ")", "a.csv");
  copy("(FROM " + quoted("a.csv") + ")", "out/", "PARTITION_BY k, OVERWRITE");
  BOOST_TEST(answer(session, "SELECT k, v FROM " + quoted("out")) == "0|1; 0|3; 1|2; 1|4");
  BOOST_TEST(names() == "a.csv out");

  Session::open({.data = place("out/database")}).run("CREATE TABLE t (a INT)");
  CHECK_CONTAINS(failure(rows, "out", "PARTITION_BY k, OVERWRITE"), "holds a database");
}

BOOST_AUTO_TEST_CASE(a_wrong_statement_says_why_and_writes_nothing) {
  const std::string rows = "(SELECT 1 AS a, 2 AS b)";
  for (const auto& [file, options, cause] : std::vector<std::array<std::string, 3>>{
           {"a.csv", "APPEND", "does not support the option APPEND"},
           {"a.csv", "FORMAT xlsx", "FORMAT must be"},
           {"a.csv", "HEADER, header false", "given twice"},
           {"a.csv", "COMPRESSION snappy", "must be one of uncompressed, gzip, zstd"},
           {"a.csv", "DELIMITER '\"'", "DELIMITER must be one character"},
           {"a.csv", "NULL ','", "NULL cannot hold the delimiter"},
           {"a.csv", "ROW_GROUP_SIZE 5", "only for Parquet and Arrow"},
           {"a.parquet", "HEADER", "only for CSV"},
           {"a.parquet", "ROW_GROUP_SIZE 0", "must be from 1"},
           {"a.parquet", "COMPRESSION_LEVEL 3", "that has levels"},
           {"a", "PARTITION_BY c", "has no column c"},
           {"a", "PARTITION_BY (a + 1)", "names of columns"},
           {"a", "PARTITION_BY (a, b)", "leaves no column"},
           {"a/", "", "names a folder"},
           {"absent/a.csv", "", "its folder does not exist"}})
    CHECK_CONTAINS(failure(rows, file, options), cause);
  CHECK_CONTAINS(failure_of(session, "COPY " + rows + " TO STDOUT"), "--format");
  BOOST_TEST(names() == "");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
