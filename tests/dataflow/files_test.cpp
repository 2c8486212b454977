#include <arrow/io/file.h>
#include <arrow/table.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>
#include <parquet/arrow/writer.h>

#include "codecs/arrow_arrays.hpp"
#include "tests/support/samples.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

struct Files {
  Files() { create_table(); }

  void create_table() {
    session.run("DROP TABLE IF EXISTS t; CREATE TABLE t (id INT, name STRING)");
  }

  /// Has a row group for every two rows.
  std::string write_parquet(const std::string& name, const std::vector<JsonColumn>& columns) const {
    std::string path = folder.write(name, "");
    check(parquet::arrow::WriteTable(
        *checked(arrow::Table::FromRecordBatches({arrow_batch(columns)})),
        arrow::default_memory_pool(), checked(arrow::io::FileOutputStream::Open(path)), 2));
    return path;
  }

  /// The rows that COPY gives an empty `t`, or else its error, after which `t` must be empty.
  std::string copy(const std::string& path, std::string_view options = "",
                   std::string_view columns = "") {
    create_table();
    session.set("path", path);
    std::string failure =
        failure_of(session, fmt::format("COPY t {} FROM $path {}", columns, options));
    if (failure == "no error") return answer(session, "SELECT * FROM t");
    BOOST_TEST(answer(session, "SELECT count(*) FROM t") == "0");
    return failure;
  }

  std::string copy_csv(std::string_view text, std::string_view options = "",
                       std::string_view columns = "") {
    return copy(folder.write("in.csv", text), options, columns);
  }

  /// The Arrow type that is inferred for a CSV column with these lines.
  std::string inferred(const std::string& lines) {
    const std::string path = folder.write("column.csv", "c\n" + lines);
    return session.run("SELECT * FROM '" + path + "'").schema()->field(0)->type()->ToString();
  }

  TemporaryFolder folder;
  Session session = Session::open();
  JsonColumn ids{"id", arrow::int64(), "[1, 2, null]"};
  JsonColumn names{"Name", arrow::utf8(), R"(["a", null, ""])"};
};

std::string repeated(std::string_view text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(files_test, Files)

BOOST_AUTO_TEST_CASE(parquet_files_load_in_name_order_whatever_their_column_order) {
  write_parquet("b.parquet",
                {{"name", arrow::large_utf8(), R"(["z"])"}, {"id", arrow::int8(), "[9]"}});
  write_parquet("a.parquet", {ids, names});
  folder.write("_SUCCESS", "");
  folder.write(".a.parquet.crc", "x");
  BOOST_TEST(copy(folder.path()) == "1|a; 2|NULL; NULL|; 9|z");
  BOOST_TEST(copy(folder.path() / "b*.parquet") == "9|z");
}

BOOST_AUTO_TEST_CASE(hive_folders_give_columns_with_their_keys_decoded) {
  write_parquet("name=a%2Fb%20%C3%A9/0.parquet", {{"id", arrow::int32(), "[1, 2]"}});
  write_parquet("name=__HIVE_DEFAULT_PARTITION__/0.parquet", {{"id", arrow::int32(), "[3]"}});
  write_parquet("name=NULL/0.parquet", {{"id", arrow::int32(), "[4]"}});
  copy(folder.path());
  BOOST_TEST(answer(session, "SELECT *, name IS NULL FROM t ORDER BY id") ==
             "1|a/b é|false; 2|a/b é|false; 3|NULL|true; 4|NULL|true");
}

BOOST_AUTO_TEST_CASE(a_folder_key_that_does_not_convert_is_named) {
  write_parquet("id=1/0.parquet", {names});
  write_parquet("id=two/0.parquet", {names});
  CHECK_CONTAINS(copy(folder.path()), "id=two/0.parquet, in the name of its folder, column id");
}

BOOST_AUTO_TEST_CASE(parquet_keeps_dates_times_and_decimals_exact) {
  const std::string path = write_parquet(
      "a.parquet", {{"day", arrow::date32(), "[20455]"},
                    {"at", arrow::time32(arrow::TimeUnit::MILLI), "[34200125]"},
                    {"ts", arrow::timestamp(arrow::TimeUnit::NANO), "[1]"},
                    {"m", arrow::decimal128(20, 2), R"(["-123456789012345678.25"])"}});
  BOOST_TEST(answer(session, "SELECT * FROM '" + path + "'") ==
             "2026-01-02|09:30:00.125|1970-01-01 00:00:00.000000001|-123456789012345678.25");
}

BOOST_AUTO_TEST_CASE(a_parquet_value_that_does_not_fit_names_its_file_row_and_column) {
  const std::string path =
      write_parquet("a.parquet", {{"id", arrow::int64(), "[1, 2, 4294967297]"}, names});
  CHECK_CONTAINS(copy(path), path + ", row 3, column id");
}

BOOST_AUTO_TEST_CASE(a_parquet_file_that_is_cut_short_is_named) {
  write_parquet("a.parquet", {ids, names});
  const std::string path = write_parquet("b.parquet", {ids, names});
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  CHECK_CONTAINS(copy(folder.path()), path);
}

BOOST_AUTO_TEST_CASE(a_path_that_matches_nothing_is_an_error) {
  CHECK_CONTAINS(copy(folder.path() / "absent.csv"), "there is no file or folder");
  CHECK_CONTAINS(copy(folder.path() / "*.csv"), "no file matches");
  CHECK_CONTAINS(copy_csv(""), "in.csv is empty");
}

BOOST_AUTO_TEST_CASE(csv_loads_however_a_spreadsheet_saved_it) {
  for (const char* text : {
           "id,name\n1,a\n2,b",
           "\xEF\xBB\xBFid,name\n1,a\n2,b\n",
           "id,name\r\n1,a\r\n2,b\r\n",
           "id,name\r1,a\r2,b\r",
           "id;name\n1;a\n2;b\n",
           "id\tname\n1\ta\n2\tb\n",
           " NAME , Id\na,1\nb, 2 \n",
           "Orders by id\n\nid,name\n1,a\n2,b\n",
           "id,name\n\n1,a\n,\n  \n2,b\n\n",
           "\xEF\xBB\xBFOrders;\r\n;\r\n\"id\";\"name\"\r\n\"1\";\"a\"\r\n2;b\r\n;\r\n",
       }) {
    BOOST_TEST_INFO_SCOPE(text);
    BOOST_TEST(copy_csv(text) == "1|a; 2|b");
  }
}

BOOST_AUTO_TEST_CASE(quotes_protect_delimiters_line_breaks_and_the_empty_string) {
  BOOST_TEST(copy_csv("id,name\n1,\"a,\"\"b\"\"\"\n2,\"c\r\n\nd\"\n3,\"\"\n4,\n") ==
             "1|a,\"b\"; 2|c\r\n\nd; 3|; 4|NULL");
}

BOOST_AUTO_TEST_CASE(quoted_line_breaks_survive_the_borders_of_blocks) {
  copy(folder.write("in.csv", "id,name\r\n" + repeated("7,\"a\r\nbc\"\r\n", 60'000)));
  BOOST_TEST(answer(session, "SELECT id, name, count(*) FROM t GROUP BY id, name") ==
             "7|a\r\nbc|60000");
}

BOOST_AUTO_TEST_CASE(options_override_what_would_be_detected) {
  BOOST_TEST(copy_csv("id:name\n1:a,b\n", "(DELIMITER ':')") == "1|a,b");
  BOOST_TEST(copy_csv("1,a\n2,b\n", "(HEADER false)") == "1|a; 2|b");
  BOOST_TEST(copy_csv("x\ny\n1,a\n", "(HEADER false, SKIP 2)") == "1|a");
  BOOST_TEST(copy_csv("id,name\nNA,\"NA\"\n", "(NULL 'NA')") == "NULL|NA");
  BOOST_TEST(copy(folder.write("a.parquet", "id,name\n1,a\n"), "(FORMAT csv)") == "1|a");
}

BOOST_AUTO_TEST_CASE(a_wrong_option_is_refused) {
  CHECK_CONTAINS(copy_csv("id,name\n", "(DELIMETER ';')"), "did you mean DELIMITER?");
  CHECK_CONTAINS(copy_csv("id,name\n", "(DELIMITER ';;')"), "must be one character");
  CHECK_CONTAINS(copy_csv("id,name\n", "(FORMAT xml)"), "must be csv, json, parquet or arrow");
  CHECK_CONTAINS(copy_csv("id,name\n", "(SKIP -1)"), "cannot be negative");
}

BOOST_AUTO_TEST_CASE(a_bad_value_names_its_file_line_and_column) {
  CHECK_CONTAINS(copy_csv("Title\nid,name\n1,\"a\nb\"\n\nx,c\n"),
                 "in.csv, line 6, column id: cannot convert 'x' to INT");
  CHECK_CONTAINS(copy_csv("id,name\r\n" + repeated("7,\"a\r\nb\"\r\n", 60'000) + "1.5,c\r\n"),
                 "in.csv, line 120002, column id");
}

BOOST_AUTO_TEST_CASE(a_malformed_row_names_its_line) {
  CHECK_CONTAINS(copy_csv("id,name\n1,a\n2,\"b\n3,c\n"),
                 "in.csv, line 3: a quote is opened and never closed");
  CHECK_CONTAINS(copy_csv("id,name\n1,a\n2\n"), "in.csv, line 3: the row has 1 column");
  CHECK_CONTAINS(copy_csv("id,name\n1,a\n2,b,c\n"), "in.csv, line 3: the row has 3 columns");
  CHECK_CONTAINS(copy_csv("id,name\n1,a\n2,caf\xE9\n"), "in.csv, line 3: the text is not UTF-8");
}

BOOST_AUTO_TEST_CASE(a_missing_or_extra_column_is_an_error_unless_columns_are_listed) {
  CHECK_CONTAINS(copy_csv("id,nmae\n1,a\n"), "in.csv has no column name\n  did you mean nmae?");
  CHECK_CONTAINS(copy_csv("id,name,age\n1,a,30\n"), "in.csv has an extra column age");
  CHECK_CONTAINS(copy_csv("id,name,ID\n1,a,2\n"), "two columns named id");
  CHECK_CONTAINS(copy(write_parquet("a.parquet", {ids})), "a.parquet has no column name");
  BOOST_TEST(copy_csv("age,id\n30,1\n", "", "(id)") == "1|NULL");
}

BOOST_AUTO_TEST_CASE(a_csv_column_gets_the_first_type_that_loses_nothing) {
  BOOST_TEST(inferred("true\nFALSE\n") == "bool");
  BOOST_TEST(inferred("1\n\n-0\n") == "int64");
  BOOST_TEST(inferred("1\n2.5\n1e3\n") == "double");
  BOOST_TEST(inferred("2026-01-02\n") == "date32[day]");
  BOOST_TEST(inferred("09:30:00.5\n") == "time64[ns]");
  BOOST_TEST(inferred("2026-01-02\n2026-01-02 09:30:00\n") == "timestamp[us]");
  BOOST_TEST(inferred("000001\n600000\n") == "string");
  BOOST_TEST(inferred("00010203\n") == "string");
  BOOST_TEST(inferred("12345678901234567890123\n") == "string");
  BOOST_TEST(inferred("1\n2026-01-02\n") == "string");
}

BOOST_AUTO_TEST_CASE(the_last_row_of_a_long_file_counts_towards_its_type) {
  BOOST_TEST(inferred(repeated("1234567\n", 100'000) + "0.5\n") == "double");
  BOOST_TEST(inferred(repeated("1234567\n", 100'000) + "n/a\n") == "string");
}

BOOST_AUTO_TEST_CASE(a_query_reads_a_folder_with_typed_keys) {
  folder.write("day=2026-01-31/a.csv", "price\n1\n");
  folder.write("day=2026-02-28/a.csv", "price\n2.5\n");
  BOOST_TEST(
      answer(session, fmt::format("SELECT day + 1, price * 2 FROM '{}'", folder.path().string())) ==
      "2026-02-01|2.0; 2026-03-01|5.0");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
