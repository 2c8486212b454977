#include <algorithm>
#include <csignal>
#include <fstream>
#include <list>
#include <set>

#include <arrow/table.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "dataflow/storage/catalog.hpp"
#include "tests/support/process.hpp"
#include "tests/support/samples.hpp"
#include "tests/support/stored.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

struct Stored : StoredFolder {
  /// Runs a script in a process that can write no file past 512 KiB.
  Outcome run_on_a_full_disk(std::string_view script, const std::string& memory = "1GB") const {
    return Process({"sh", "-c", R"(ulimit -f 1024 && exec "$@")", "sh", built_program("weft"),
                    "run", "--data", data.path(), "--threads", "1", "--memory", memory},
                   script)
        .wait();
  }
};

struct SmallTable : Stored {
  SmallTable() {
    open().run(R"(CREATE TABLE t (price LONG, stock STRING);
                  INSERT INTO t VALUES (1, 'IBM'), (NULL, 'AAPL'), (3, NULL))");
  }

  /// Flips each `step`th byte of a file in turn. A read must then name the file, or else be
  /// untouched, as it is by padding. Returns how many named it.
  size_t count_noticed_flips(const fs::path& file, size_t step) const {
    const std::string intact = contents_of(file);
    size_t noticed = 0;
    for (size_t at = 0; at < intact.size(); at += step) {
      if (file == catalog && intact[at] == 0) continue;  // Most of a catalog is free space.
      std::string damaged = intact;
      damaged[at] ^= 0x10;
      data.write(file, damaged);
      const std::string outcome = read(query);
      if (outcome == rows) continue;
      BOOST_TEST_INFO_SCOPE("byte " << at);
      CHECK_CONTAINS(outcome, file.string());
      ++noticed;
    }
    return noticed;
  }

  static constexpr std::string_view query = "SELECT * FROM t";
  static constexpr std::string_view rows = "1|IBM; NULL|AAPL; 3|NULL";
};

/// Sets `d.t` up, and gives a script of `count` writes that each add 100 rows to ten partitions.
std::string many_writes(int writer, int count) {
  std::string script = R"(CREATE DATABASE IF NOT EXISTS d PARTITIONED BY VALUE;
      CREATE TABLE IF NOT EXISTS d.t (k LONG, writer INT, batch INT) PARTITIONED BY k;)";
  for (int batch = 0; batch < count; ++batch)
    script += fmt::format("INSERT INTO d.t SELECT i % 10, {}, {} FROM numbers;", writer, batch);
  return script;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(storage_test, Stored)

BOOST_AUTO_TEST_CASE(rows_and_schemes_survive_reopening) {
  open().run(R"(
      CREATE DATABASE d PARTITIONED BY RANGE(0, 10, 20), HASH(4);
      CREATE TABLE d.t (k INT, s SYMBOL, b BOOL, x DOUBLE, m DECIMAL(20, 2), day DATE, at TIME(3))
          PARTITIONED BY (k, s);
      INSERT INTO d.t VALUES (19, 'é', true, -0.5, 123456789012345678.25, '2026-01-02', '09:30:00.125'),
                             (0, NULL, NULL, NULL, NULL, NULL, NULL))");
  BOOST_TEST(read("SELECT * FROM d.t") ==
             "0|NULL|NULL|NULL|NULL|NULL|NULL; "
             "19|é|true|-0.5|123456789012345678.25|2026-01-02|09:30:00.125");
  CHECK_CONTAINS(read("INSERT INTO d.t (k) VALUES (20)"), "RANGE");
}

BOOST_AUTO_TEST_CASE(rows_that_tie_on_the_sort_key_keep_their_load_order) {
  open().run(create_numbers(3'000) + R"(
      CREATE DATABASE d PARTITIONED BY VALUE;
      CREATE TABLE d.t (day LONG, s LONG, i LONG) PARTITIONED BY day SORTED BY s;
      INSERT INTO d.t SELECT i % 2, i % 3, i FROM numbers WHERE i < 2000;
      INSERT INTO d.t SELECT i % 2, i % 3, i FROM numbers WHERE i >= 2000)");
  const std::string wanted = read("SELECT i FROM numbers ORDER BY i % 3, i % 2, i");
  BOOST_REQUIRE(wanted.starts_with("0; 6; 12; "));
  BOOST_TEST(read("SELECT i FROM d.t ORDER BY s, day") == wanted);
  BOOST_TEST(read(R"(CREATE FUNCTION by_day(t TABLE) AS SELECT i FROM t ORDER BY day;
                     SELECT * FROM mr(repartitionDS((SELECT * FROM d.t), 's'), by_day))") ==
             wanted);
}

BOOST_AUTO_TEST_CASE(the_files_of_a_killed_write_go_at_the_next_opening) {
  open().run(create_numbers(100'000) + "CREATE TABLE t (a LONG, b LONG)");
  const std::set<fs::path> before = segment_files();
  // Enough rows for a segment come at once, and the rest very slowly.
  Process writer(weft_run({"--data", data.path()}),
                 "INSERT INTO t SELECT * FROM numbers a, numbers b WHERE a.i < 25 OR b.i < 25");
  wait_until("a segment is written", [&] { return segment_files() != before; });
  BOOST_TEST(read("SELECT count(*) FROM t") == "0");
  writer.signal(SIGKILL);
  BOOST_REQUIRE(writer.wait().status == 128 + SIGKILL);
  BOOST_CHECK_MESSAGE(segment_files() != before, "a reader removed the files of a running write");
  BOOST_TEST(read("SELECT count(*) FROM t") == "0");
  BOOST_CHECK(segment_files() == before);
}

BOOST_AUTO_TEST_CASE(after_a_kill_each_write_is_whole_or_absent_and_finished_ones_stay) {
  open().run(create_numbers(100));
  for (int writer = 1; writer <= 8; ++writer) {
    Process process(weft_run({"--data", data.path(), "--timer"}), many_writes(writer, 10'000));
    const auto finished = [&] { return std::ranges::count(process.err(), '\n') - 2; };
    wait_until("some writes finish", [&] { return finished() >= writer; });
    process.signal(SIGKILL);
    process.wait();
    const int stored =
        std::stoi(read(fmt::format("SELECT sum(1) FROM d.t WHERE writer = {}", writer)));
    BOOST_TEST_INFO_SCOPE(stored << " rows after " << finished() << " writes");
    BOOST_TEST((stored == finished() * 100 || stored == (finished() + 1) * 100));
  }
  BOOST_TEST(is_empty(data.path() / "pending"));
}

BOOST_AUTO_TEST_CASE(a_write_that_fills_the_disk_leaves_nothing) {
  open().run(create_numbers(100'000) + many_writes(0, 0) + "CREATE TABLE t (a LONG, b DOUBLE)");
  const std::set<fs::path> before = segment_files();
  // The first fills it with a segment, and the second with the catalog's records of many.
  for (const auto& [script, place] :
       {std::pair("INSERT INTO t SELECT i, i / 7 FROM numbers", ".segments"),
        {"INSERT INTO d.t (k) SELECT i FROM numbers WHERE i < 5000", "catalog.sqlite"}}) {
    const Outcome outcome = run_on_a_full_disk(script);
    BOOST_TEST(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, place);
    BOOST_TEST(read("SELECT count(*) FROM t UNION ALL SELECT count(*) FROM d.t") == "0; 0");
    BOOST_CHECK(segment_files() == before);
  }
}

BOOST_AUTO_TEST_CASE(processes_that_write_to_one_folder_at_once_lose_nothing) {
  open().run(create_numbers(100));
  std::list<Process> writers;
  for (int writer = 0; writer < 4; ++writer)
    writers.emplace_back(weft_run({"--data", data.path()}), many_writes(writer, 20));
  for (Process& writer : writers) BOOST_TEST(writer.wait().err == "");
  BOOST_TEST(read("SELECT writer, count(*), sum(batch) FROM d.t GROUP BY writer ORDER BY writer") ==
             "0|2000|19000; 1|2000|19000; 2|2000|19000; 3|2000|19000");
}

BOOST_AUTO_TEST_CASE(a_dropped_table_keeps_its_files_until_its_reader_is_done) {
  open().run(create_numbers(2'000) + many_writes(0, 0) +
             "INSERT INTO d.t (k) SELECT i FROM numbers; DROP TABLE numbers");
  Session reader = open();
  // Too many rows to be handed over before they are asked for.
  Result reading = reader.run("SELECT a.k FROM d.t a CROSS JOIN d.t b");
  open().run("DROP TABLE d.t");
  BOOST_TEST(!segment_files().empty());
  BOOST_TEST(reading.table()->num_rows() == 4'000'000);
  BOOST_TEST(segment_files().empty());
  CHECK_CONTAINS(failure_of(reader, "SELECT k FROM d.t"), "unknown table");
}

BOOST_FIXTURE_TEST_CASE(a_flipped_byte_of_a_segment_is_never_read_as_rows, SmallTable) {
  BOOST_TEST(count_noticed_flips(*segment_files().begin(), 3) > 30U);
}

BOOST_FIXTURE_TEST_CASE(a_flipped_byte_of_the_catalog_is_never_read_as_rows, SmallTable) {
  BOOST_TEST(count_noticed_flips(catalog, 5) > 30U);
}

BOOST_FIXTURE_TEST_CASE(a_file_that_is_cut_short_or_missing_is_named, SmallTable) {
  for (const fs::path& file : {*segment_files().begin(), catalog}) {
    const std::string intact = contents_of(file);
    for (const size_t size : {intact.size() / 2, size_t{1}, size_t{0}}) {
      data.write(file, intact.substr(0, size));
      CHECK_CONTAINS(read(query), file.string());
      CHECK_CONTAINS(read(query), "is damaged");
    }
    fs::remove(file);
    CHECK_CONTAINS(read(query), file.string());
    CHECK_CONTAINS(read(query), "is missing");
    data.write(file, intact);
    BOOST_TEST(read(query) == rows);
  }
}

BOOST_FIXTURE_TEST_CASE(a_later_format_version_is_refused, SmallTable) {
  Sqlite(catalog, false).run("PRAGMA user_version = 4");
  CHECK_CONTAINS(read(query), "has format version 4");
}

BOOST_AUTO_TEST_CASE(format_1_is_read_as_it_is_and_brought_up_to_date_by_a_write) {
  fs::copy("tests/fixtures/format-1/segments", data.path() / "segments",
           fs::copy_options::recursive);
  const Sqlite sqlite(catalog, true);
  std::ifstream lines("tests/fixtures/format-1/catalog.sql");
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("--")) sqlite.run(line);
  }
  const auto version = [&] {
    Sqlite::Rows row = sqlite.query("PRAGMA user_version");
    return row.next() ? row.integer(0) : 0;
  };
  const std::string_view all = "SELECT n FROM d.t UNION ALL SELECT x FROM u";
  BOOST_TEST(read(all) == "2; 1; 4; 3; 5; 7");
  BOOST_TEST(version() == 1);
  Session earlier = open();
  BOOST_TEST(answer(earlier, all) == "2; 1; 4; 3; 5; 7");
  BOOST_TEST(read("CREATE VIEW v AS SELECT * FROM u; SELECT * FROM v") == "7");
  BOOST_TEST(version() == 2);
  BOOST_TEST(answer(earlier, all) == "2; 1; 4; 3; 5; 7");
  BOOST_TEST(read(R"(CREATE PERSISTENT IMDC totals AS SELECT day, sum(n) AS n FROM d.t GROUP BY day;
                     SELECT row_count, groups_computed FROM system.imdcs)") == "2|0");
  BOOST_TEST(read(R"(UPDATE d.t SET n = 20 WHERE n = 2; INSERT INTO d.t VALUES (1, 'a', 6);
                     INSERT INTO d.t VALUES (1, 'a', 8); SELECT n FROM d.t)") ==
             "20; 4; 6; 8; 1; 3; 5");
  open().run("TRUNCATE d.t; DELETE FROM u; DROP IMDC totals");
  BOOST_TEST(segment_files().empty());
}

BOOST_AUTO_TEST_CASE(a_shuffle_larger_than_the_memory_limit_spills_and_gives_the_same_rows) {
  open().run(create_numbers(1'000));
  const std::string job = R"(
      CREATE FUNCTION totals(t TABLE) AS SELECT min(k), count(*), sum(x), sum(y), sum(z) FROM t;
      SELECT * FROM mr(repartitionDS((
          SELECT a.i % 50 AS k, a.i * b.i AS x, a.i - b.i AS y, b.i / 4 AS z
          FROM numbers a, numbers b), 'k'), totals))";
  Session small = Session::open({.data = data.path(), .threads = 1, .memory_bytes = 16 << 20});
  BOOST_TEST(answer(small, job) == read(job));
  // Only a job that spills needs the disk.
  BOOST_TEST(run_on_a_full_disk(job).status == 0);
  CHECK_CONTAINS(run_on_a_full_disk(job, "16MB").err, "File too large");
}

BOOST_AUTO_TEST_CASE(a_job_past_the_memory_limit_fails_and_gives_its_memory_back) {
  Session session = Session::open({.threads = 1, .memory_bytes = 16 << 20});
  session.run(create_numbers(2'000));
  for (int round = 0; round < 3; ++round) {
    CHECK_CONTAINS(
        failure_of(session, "SELECT string_agg(repeat('x', 1000), '') FROM numbers a, numbers b"),
        "memory limit of 16 MiB");
    BOOST_TEST(rows_of(session,
                       "SELECT a.i * b.i AS x FROM numbers a, numbers b "
                       "WHERE b.i < 20 ORDER BY x")
                   .back() == "37981");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
