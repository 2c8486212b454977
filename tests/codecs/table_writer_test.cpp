#include <sstream>

#include <boost/test/unit_test.hpp>
#include <weft/output.hpp>
#include <weft/terminal_text.hpp>

#include "codecs/file.hpp"
#include "tests/support/process.hpp"

namespace weft::test {
namespace {

struct Tables {
  std::string table(std::string_view query, TableFit fit = {}) {
    const std::string path = folder.write("table", "");
    const File file = File::open(path, O_WRONLY);
    Result result = session.run(query);
    const auto writer = RowWriter::open(Format::table, file.descriptor(), result.schema(), fit);
    while (const auto batch = result.next()) writer->write(*batch);
    writer->finish();
    return contents_of(path);
  }

  TemporaryFolder folder;
  Session session = Session::open();
};

BOOST_FIXTURE_TEST_SUITE(table_writer_test, Tables)

BOOST_AUTO_TEST_CASE(wide_and_combining_characters_are_aligned) {
  BOOST_TEST(table("FROM (VALUES ('平安银行', 1), ('e\u0301', 20), ('🙂', NULL)) t(名, n)") ==
             "名           n\n"
             "--------  ----\n"
             "平安银行     1\n"
             "e\u0301           20\n"
             "🙂        NULL\n");
}

BOOST_AUTO_TEST_CASE(whatever_could_command_a_terminal_is_escaped) {
  BOOST_TEST(printable("a\x1b[0m\n\x7f\xc2\x9b\xe2\x80\xa8é\xff\xe6\x97") ==
             R"(a\u001b[0m\n\u007f\u009b\u2028é\xFF\xE6\x97)");
  BOOST_TEST(table("SELECT chr(8238) AS \"\t\"") == "\\t\n------\n\\u202e\n");
}

BOOST_AUTO_TEST_CASE(a_long_result_shows_its_ends_and_its_count) {
  BOOST_TEST(table("FROM range(100_000)", {.rows = 3}) ==
             "range\n-----\n    0\n    1\n    …\n99999\n100000 rows (3 shown)\n");
  BOOST_TEST(table("FROM range(3)", {.rows = 3}) == "range\n-----\n    0\n    1\n    2\n");
  BOOST_TEST(table("FROM range(2)", {.rows = 1}) ==
             "range\n-----\n    0\n    …\n2 rows (1 shown)\n");
}

BOOST_AUTO_TEST_CASE(text_is_cut_and_columns_are_left_out_but_numbers_stay_whole) {
  const std::string query = "SELECT repeat('日', 20) AS a, 123456789012345678 AS b, 'x' AS c";
  BOOST_TEST(table(query, {.width = 40}) ==
             "a                                   b  c\n"
             "-----------------  ------------------  -\n"
             "日日日日日日日日…  123456789012345678  x\n");
  BOOST_TEST(table(query, {.width = 20}) ==
             "a                  …\n"
             "-----------------  …\n"
             "日日日日日日日日…  …\n"
             "1 row, 3 columns (1 shown)\n");
  for (size_t width = 4; width < 70; ++width) {
    std::istringstream lines(table(query, {.width = width}));
    for (std::string line; std::getline(lines, line) && !line.starts_with("1 row");)
      BOOST_TEST(display_width(line) <= width);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace weft::test
