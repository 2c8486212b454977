#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "dataflow/storage/sqlite.hpp"
#include "tests/support/process.hpp"
#include "tests/support/stored.hpp"

namespace weft::test {

BOOST_FIXTURE_TEST_SUITE(compression_test, StoredFolder)

BOOST_AUTO_TEST_CASE(a_compressed_table_has_the_rows_of_a_plain_one_after_every_kind_of_write) {
  Session session = open();
  session.run("CREATE DATABASE d PARTITIONED BY VALUE; USE d");
  for (const auto& [table, option] : {std::pair{"plain", "'none'"}, {"packed", "'zstd'"}}) {
    session.run(fmt::format(
        R"(CREATE TABLE {0} PARTITIONED BY (k) SORTED BY (i) WITH (COMPRESSION {1}) AS
             SELECT 0 AS k, range * 7919 % 600000 AS i, iif(range % 9 = 0, NULL, 'w' || range % 50) AS w
             FROM range(600000);
           UPDATE {0} SET w = 'new' WHERE i % 1000 = 0; DELETE FROM {0} WHERE i % 777 = 0;
           UPDATE {0} SET k = 1 WHERE i < 300000;
           define stream s{0} (k int, i long, w string); from s{0} select * insert into table {0};)",
        table, option));
    for (int batch = 0; batch < 8; ++batch)
      session.run(fmt::format(
          "INSERT INTO s{} SELECT 2, range, 'streamed' || range % 9 FROM range(20000)", table));
  }
  const auto digest = [&](std::string_view table) {
    return answer(session, fmt::format("SELECT k, w, count(*), sum(i * n) FROM (SELECT *, "
                                       "row_number() OVER (PARTITION BY k ORDER BY i) AS n"
                                       " FROM {}) GROUP BY ALL ORDER BY ALL",
                                       table));
  };
  BOOST_TEST(digest("packed") == digest("plain"));
  BOOST_TEST(answer(session, "SELECT name, compression FROM system.tables ORDER BY name") ==
             "packed|zstd; plain|none");
  BOOST_TEST(
      answer(
          session,
          R"(SELECT a.key, a.bytes * 2 < b.bytes, a.segments < 8 FROM system.partitions a JOIN system.partitions b
      USING (key) WHERE a.table_name = 'packed' AND b.table_name = 'plain' ORDER BY 1)") ==
      "0|true|true; 1|true|true; 2|true|true");
}

BOOST_AUTO_TEST_CASE(damage_is_found_in_the_columns_that_are_read) {
  open().run(
      "CREATE TABLE t WITH (COMPRESSION zstd) AS SELECT range AS a, range * 3 AS b FROM "
      "range(50000)");
  const std::filesystem::path file = *segment_files().begin();
  std::string bytes = contents_of(file);
  bytes[bytes.size() - 100] ^= 1;
  data.write(file, bytes);
  BOOST_TEST(read("SELECT sum(a) FROM t") == "1249975000");
  CHECK_CONTAINS(read("SELECT sum(b) FROM t"), "column 2 fails its checksum");
}

BOOST_AUTO_TEST_CASE(only_a_compressed_table_raises_the_format_version) {
  const auto version_after = [&](std::string_view script) {
    open().run(script);
    const Sqlite sqlite(catalog, false);
    Sqlite::Rows row = sqlite.query("PRAGMA user_version");
    return row.next() ? row.integer(0) : 0;
  };
  BOOST_TEST(version_after("CREATE TABLE a (n INT)") == 2);
  BOOST_TEST(version_after("BEGIN; CREATE TABLE b (n INT) WITH (COMPRESSION 'zstd'); ROLLBACK") ==
             2);
  BOOST_TEST(version_after("CREATE TABLE b (n INT) WITH (COMPRESSION = 'zstd')") == 3);
  BOOST_TEST(read("ALTER TABLE b ADD COLUMN m INT; SELECT compression FROM system.tables WHERE "
                  "name = 'b'") == "zstd");
  CHECK_CONTAINS(read("CREATE TABLE c (n INT) WITH (COMPRESSION 'lz4')"),
                 "must be 'zstd' or 'none'");
  CHECK_CONTAINS(read("CREATE TABLE c (n INT) WITH (LEVEL 3)"), "unknown option LEVEL");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
