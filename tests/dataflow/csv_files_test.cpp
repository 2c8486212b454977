#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "codecs/arrow_arrays.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

struct CsvFiles {
  std::string outcome(const std::string& script) {
    try {
      return answer(session, script);
    } catch (const Error& failure) {
      return failure.what();
    }
  }

  /// The rows of a query on the text, or else its error.
  std::string query(std::string_view text, std::string_view options = "",
                    std::string_view columns = "*") {
    session.set("path", folder.write("in.csv", text));
    return outcome(fmt::format("SELECT {} FROM read_csv($path{}{})", columns,
                               options.empty() ? "" : ", ", options));
  }

  std::string copy(std::string_view definition, std::string_view text,
                   std::string_view options = "") {
    session.set("path", folder.write("in", text));
    return outcome(
        fmt::format("DROP TABLE IF EXISTS t; CREATE TABLE t ({}); COPY t FROM $path {}; FROM t",
                    definition, options));
  }

  TemporaryFolder folder;
  Session session = Session::open();
};

std::string packed(std::string_view text, arrow::Compression::type kind) {
  const auto codec = checked(arrow::util::Codec::Create(kind));
  const auto bytes = checked(arrow::io::BufferOutputStream::Create());
  const auto stream = checked(arrow::io::CompressedOutputStream::Make(codec.get(), bytes));
  check(stream->Write(text));
  check(stream->Close());
  return checked(bytes->Finish())->ToString();
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(csv_files_test, CsvFiles)

BOOST_AUTO_TEST_CASE(each_way_of_saving_gives_the_rows_of_a_clean_file) {
  const std::string rows = "2023-07-11|000001|12.5|a, b; 2023-07-12|600000|7.0|NULL";
  for (const char* text : {
           "d,c,p,n\n2023-07-11,000001,12.5,\"a, b\"\n2023-07-12,600000,7,",
           "Prices\n\nd,c,p,n\n2023/07/11,000001,12.5,\"a, b\"\n\n2023/7/12,600000,7,\n,,,\n",
           "By;me\r\nd;c;p;n\r\n2023.07.11;000001;12,5;a, b\r\n2023.07.12;600000;7;\r\n",
           "sep=|\nd|c|p|n|\n2023-07-11|000001|1.25e1|a, b|\n2023-07-12|600000|7||\n",
           "d, c, p, n\n2023-07-11, 000001, 12.5, \"a, b\"\n2023-07-12, 600000, 7, \n",
           "Prices\t\t\t\rd\tc\tp\tn\r2023-07-11\t000001\t12,5\ta, b\r2023-07-12\t600000\t7\t\r",
       }) {
    BOOST_TEST_INFO_SCOPE(text);
    BOOST_TEST(query(text, "", "d, c, p, n") == rows);
    BOOST_TEST(copy("d DATE, c STRING, p DOUBLE, n STRING", text) == rows);
  }
}

BOOST_AUTO_TEST_CASE(a_first_row_of_values_is_no_header) {
  BOOST_TEST(query("1,a\n2,b\n", "", "column0 + 1, column1") == "2|a; 3|b");
  BOOST_TEST(query("1,5;2,5\n3,5;4\n") == "1.5|2.5; 3.5|4.0");
  BOOST_TEST(query("1,a\n2,b\n", "header = true") == "2|b");
  BOOST_TEST(query("land,2020,2021\nx,1,2\n") == "x|1|2");
  BOOST_TEST(query("tags\na;b\nc;d\n") == "a;b; c;d");
  CHECK_CONTAINS(copy("a INT, b STRING", "1,x\n2,y\n"), "add (HEADER false)");
}

BOOST_AUTO_TEST_CASE(what_could_be_read_in_two_ways_names_its_option) {
  const char* text = "d;n;k\n01/02/2024;1,234;x\n";
  CHECK_CONTAINS(query(text, "", "d"), "line 2, column d: cannot convert '01/02/2024' to DATE");
  CHECK_CONTAINS(query(text, "", "d"), "DATEFORMAT '%d/%m/%Y' or '%m/%d/%Y'");
  CHECK_CONTAINS(query(text, "", "n"),
                 "DECIMAL_SEPARATOR ',' if it means 1.234, or THOUSANDS ',' if it means 1234");
  BOOST_TEST(query(text, "", "k") == "x");
  BOOST_TEST(query(text, "dateformat = '%d/%m/%Y', thousands = ','") == "2024-02-01|1234|x");
  BOOST_TEST(query(text, "dateformat = '%m/%d/%Y', decimal_separator = ','") ==
             "2024-01-02|1.234|x");
  CHECK_CONTAINS(query("p;q\n12,5;1.200\n", "", "q"), "THOUSANDS '.'");
  CHECK_CONTAINS(copy("n DOUBLE", "n\n\"1,5\"\n", "(THOUSANDS ',')"), "cannot convert '1,5'");
  CHECK_CONTAINS(copy("d DATE", "d\n01/02/24\n", "(DATEFORMAT '%d/%m/%Y')"), "does not match");
}

BOOST_AUTO_TEST_CASE(dates_and_prices_keep_their_digits) {
  BOOST_TEST(copy("d DATE, t TIMESTAMP(9), p DECIMAL(9, 2)",
                  "d,t,p\n20230711,2023.07.11T09:25:21.401000001,15.929999999999999\n") ==
             "2023-07-11|2023-07-11 09:25:21.401000001|15.93");
  BOOST_TEST(query("t\n1/31/2024 2:05 PM\n", "timestampformat = '%m/%d/%Y %I:%M %p'") ==
             "2024-01-31 14:05:00");
}

BOOST_AUTO_TEST_CASE(quotes_follow_their_options) {
  BOOST_TEST(query("a,b\n5\" disk,1\n") == "5\" disk|1");
  CHECK_CONTAINS(query("a,b\n\"x\\\"y\",1\n"), "line 2: text follows a closing quote");
  BOOST_TEST(query("a,b\n\"x\\\"y\\\\\",1\n", "escape = '\\'") == "x\"y\\|1");
  BOOST_TEST(query("a,b\n\"x,1\n", "quote = ''") == "\"x|1");
  BOOST_TEST(query("a,b\n'x,y',1\n", "quote = ''''") == "x,y|1");
  BOOST_TEST(query("a,b\n,\n\"\",\n", "keep_empty_rows = true") == "NULL|NULL; |NULL");
}

BOOST_AUTO_TEST_CASE(another_encoding_needs_its_option) {
  CHECK_CONTAINS(query("a,b\ncaf\xE9,1\n"), "in.csv, line 2: the text is not UTF-8");
  BOOST_TEST(query("a,b\ncaf\xE9,1\n", "encoding = 'latin-1'") == "café|1");
  BOOST_TEST(query({"\xFF\xFEn\0\n\0\xE9\0", 8}, "encoding = 'utf-16'") == "é");
  CHECK_CONTAINS(query("a,b\nx,1\n\xFF,2\n", "encoding = 'gbk'"), "line 3: the text is not gbk");
  CHECK_CONTAINS(query("a\n", "encoding = 'ascii//IGNORE'"), "unknown encoding");
}

BOOST_AUTO_TEST_CASE(every_member_of_a_compressed_file_is_read_and_a_cut_is_noticed) {
  for (const auto kind : {arrow::Compression::GZIP, arrow::Compression::ZSTD}) {
    const std::string members = packed("a,b\n1,x\n", kind) + packed("2,y\n", kind);
    BOOST_TEST(query(members) == "1|x; 2|y");
    BOOST_TEST(copy("a INT", packed("{\"a\": 1}\n", kind)) == "1");
    CHECK_CONTAINS(query(members.substr(0, members.size() - 3)), "in.csv is truncated");
  }
}

BOOST_AUTO_TEST_CASE(the_last_piece_of_a_big_file_counts_for_types_and_knows_its_lines) {
  std::string text = "n,s\n";
  for (int row = 0; row < 1'100'000; ++row) text += "2,\"a\n3,bcdef\"\n";
  text += "0.5,z\n";
  BOOST_TEST(query(text, "", "sum(n), count(s)") == "2200000.5|1100001");
  CHECK_CONTAINS(copy("n INT, s STRING", text), "line 2200002, column n: '0.5' would lose digits");
  BOOST_TEST(answer(session, "SELECT count(*) FROM t") == "0");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
