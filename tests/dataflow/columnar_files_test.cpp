#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/file.hpp"
#include "tests/support/duckdb.hpp"
#include "tests/support/lake.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

struct Columnar : Lake {
  /// It holds the rows twice, as two record batches.
  std::string write_arrow(const std::string& name, const std::vector<JsonColumn>& columns,
                          bool as_stream, arrow::Compression::type compression) const {
    std::string path = folder.write(name, "");
    const auto rows = arrow_batch(columns);
    const auto out = checked(arrow::io::FileOutputStream::Open(path));
    const arrow::ipc::IpcWriteOptions options{.codec =
                                                  checked(arrow::util::Codec::Create(compression))};
    const auto writer =
        checked(as_stream ? arrow::ipc::MakeStreamWriter(out, rows->schema(), options)
                          : arrow::ipc::MakeFileWriter(out, rows->schema(), options));
    for (int i = 0; i < 2; ++i) check(writer->WriteRecordBatch(*rows));
    check(writer->Close());
    return path;
  }

  /// Its first two columns are of several leaves, and of a type that cannot be read.
  std::vector<JsonColumn> mixed{
      {"pair", arrow::struct_({{"a", arrow::int32()}, {"b", arrow::list(arrow::utf8())}}),
       R"([{"a": 1, "b": ["x"]}, null])"},
      {"huge", arrow::decimal256(50, 0), R"(["1", "2"])"},
      {"id", arrow::int32(), "[1, null]"},
      {"name", arrow::dictionary(arrow::int8(), arrow::utf8()), R"(["x", "y"])"}};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(columnar_files_test, Columnar)

BOOST_AUTO_TEST_CASE(unusual_types_keep_their_values) {
  const std::vector<JsonColumn> columns{{"a", arrow::uint8(), "[255]"},
                                        {"b", arrow::uint32(), "[4294967295]"},
                                        {"c", arrow::uint64(), "[18446744073709551615]"},
                                        {"d", arrow::float16(), "[1.5]"},
                                        {"e", arrow::fixed_size_binary(2), R"(["hi"])"},
                                        {"f", arrow::large_utf8(), R"(["large"])"},
                                        {"g", arrow::utf8_view(), R"(["a view of many bytes"])"},
                                        {"h", arrow::null(), "[null]"}};
  write_parquet("a.parquet", columns);
  write_arrow("a.arrow", columns, false, arrow::Compression::UNCOMPRESSED);
  for (const std::string name : {"a.parquet", "a.arrow"}) {
    BOOST_TEST(ask("FROM '@/" + name + "' LIMIT 1") ==
               "255|4294967295|18446744073709551615|1.5|hi|large|a view of many bytes|NULL");
  }
}

BOOST_AUTO_TEST_CASE(duckdbs_uuids_intervals_and_enums_read_as_it_reads_them) {
  const std::vector<std::string> queries{
      placed("FROM '@/a.parquet'"), placed("SELECT e FROM '@/a.parquet' WHERE u::VARCHAR > 'f'")};
  const auto theirs = ask_duckdb(placed("COPY (SELECT 'f0e1d2c3-0000-4000-8000-00000000000a'::UUID "
                                        "AS u, INTERVAL '14 months 3 days 5 seconds' AS i,"
                                        " 'b'::ENUM('a', 'b') AS e, '{\"a\": 1}'::JSON AS j UNION "
                                        "ALL SELECT NULL, NULL, NULL, NULL) TO '@/a.parquet';"),
                                 queries);
  for (size_t i = 0; i < queries.size(); ++i)
    BOOST_TEST(difference(ask_weft(session, queries[i]), theirs[i], RowOrder::fixed) == "");
  BOOST_TEST(ask("SELECT e FROM '@/a.parquet' WHERE u > 'f' AND u < 'g'") == "b");
}

BOOST_AUTO_TEST_CASE(an_int96_keeps_its_nanoseconds_and_never_overflows) {
  const auto write = [&](arrow::TimeUnit::type unit, const std::string& values) {
    write_parquet(
        "a.parquet", arrow_batch({{"t", arrow::timestamp(unit), values}}),
        parquet::default_writer_properties(),
        parquet::ArrowWriterProperties::Builder().enable_deprecated_int96_timestamps()->build());
  };
  write(arrow::TimeUnit::NANO, "[1, null, -1]");
  BOOST_TEST(ask("FROM '@'") ==
             "1970-01-01 00:00:00.000000001; NULL; 1969-12-31 23:59:59.999999999");
  write(arrow::TimeUnit::MILLI, R"(["2026-01-02", "9999-12-31"])");
  CHECK_CONTAINS(failure("FROM '@'"), "row 2, column t");
  BOOST_TEST(ask("SELECT max(t) FROM read_parquet('@', types = {t: 'TIMESTAMP'})") ==
             "9999-12-31 00:00:00");
}

BOOST_AUTO_TEST_CASE(text_is_the_same_in_every_encoding_and_page_size) {
  std::string values = "[null";
  Rows expected{"NULL"};
  for (int i = 0; i < 3'000; ++i) {
    const bool is_null = i % 7 == 0 || (i > 1'000 && i < 1'200);
    expected.push_back(is_null ? "NULL" : i % 13 == 0 ? "" : fmt::format("é{}", i / 2));
    values += is_null ? ", null" : fmt::format(", \"{}\"", expected.back());
  }
  const auto rows = arrow_batch({{"s", arrow::utf8(), values + "]"}});
  for (int kind = 0; kind < 8; ++kind) {
    parquet::WriterProperties::Builder properties;
    properties.write_batch_size(50)->data_pagesize(100)->max_row_group_length(2'000);
    if (kind % 2 == 1) properties.data_page_version(parquet::ParquetDataPageVersion::V2);
    if (kind / 2 == 1) properties.dictionary_pagesize_limit(1'000);
    if (kind / 2 >= 2) properties.disable_dictionary();
    if (kind / 2 == 3) properties.encoding(parquet::Encoding::DELTA_BYTE_ARRAY);
    write_parquet("a.parquet", rows, properties.build());
    BOOST_TEST((rows_of(session, placed("FROM '@'")) == expected), "kind " << kind);
  }
}

BOOST_AUTO_TEST_CASE(plain_text_keeps_its_values_through_a_shuffle) {
  const std::vector<std::string> queries{
      placed("SELECT count(*), sum(n * length(s)), max(s), sum(ids) FROM (SELECT s, count(*) AS n, "
             "count(DISTINCT id) AS ids FROM '@/a.parquet' GROUP BY s)")};
  const auto theirs = ask_duckdb(
      placed("COPY (SELECT range % 77777 AS id, CASE WHEN range % 11 <> 0 AND range // 40000 <> 2 "
             "THEN 'é' || range % 70001 END AS s FROM range(1200000)) TO '@/a.parquet';"),
      queries);
  CHECK_CONTAINS(plan(queries[0]), "shuffle");
  BOOST_TEST(difference(ask_weft(session, queries[0]), theirs[0], RowOrder::fixed) == "");
}

BOOST_AUTO_TEST_CASE(other_columns_are_read_past_nested_and_unreadable_ones) {
  write_parquet("a.parquet", mixed);
  BOOST_TEST(ask("SELECT name, id FROM '@' WHERE name >= 'x'") == "x|1; y|NULL");
  BOOST_TEST(ask("SELECT count(*) FROM '@'") == "2");
  CHECK_CONTAINS(failure("SELECT huge FROM '@'"),
                 placed("column huge of @/a.parquet is of a type that Weft cannot read"));
}

BOOST_AUTO_TEST_CASE(arrow_files_and_streams_are_read_compressed_or_not) {
  for (const bool as_stream : {false, true}) {
    for (const auto compression : {arrow::Compression::UNCOMPRESSED, arrow::Compression::LZ4_FRAME,
                                   arrow::Compression::ZSTD}) {
      const std::string path = write_arrow("k=1/data", mixed, as_stream, compression);
      BOOST_TEST(ask("SELECT name, k, id FROM '@'") == "x|1|1; y|1|NULL; x|1|1; y|1|NULL");
      BOOST_TEST(ask("SELECT count(*) FROM read_arrow('@')") == "4");
      BOOST_TEST(ask("CREATE TABLE t (name STRING, id LONG); COPY t (name, id) FROM '@'; SELECT "
                     "max(name), sum(id) FROM t") == "y|2");
      ask("DROP TABLE t");
      fs::resize_file(path, fs::file_size(path) - 20);
      CHECK_CONTAINS(failure("SELECT id FROM '@'"), path + " as Arrow: it is cut short");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_parquet_file_that_is_cut_anywhere_says_so) {
  const std::string path = write_parquet("a.parquet", mixed);
  for (const size_t size : {fs::file_size(path) - 1, fs::file_size(path) / 2, size_t{4}}) {
    fs::resize_file(path, size);
    CHECK_CONTAINS(failure("FROM '@'"), path + " as Parquet: it is cut short");
  }
}

BOOST_AUTO_TEST_CASE(a_big_file_is_split_and_counted_without_decoding) {
  ask_duckdb(placed("COPY (SELECT range % 1000 AS n FROM range(1500000)) TO '@/a.parquet';"), {});
  CHECK_CONTAINS(plan("FROM '@'"), "3 groups");
  BOOST_TEST(ask("SELECT sum(n) FROM '@'") == "749250000");
  const File file = File::open(placed("@/a.parquet"), O_WRONLY);
  BOOST_REQUIRE(lseek(file.descriptor(), 4, SEEK_SET) == 4);
  file.write(std::vector<uint8_t>(100, 0xff));
  BOOST_TEST(ask("SELECT count(*) FROM '@'") == "1500000");
  CHECK_CONTAINS(failure("SELECT sum(n) FROM '@'"), "a.parquet as Parquet");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
