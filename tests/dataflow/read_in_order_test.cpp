#include "dataflow/plan/read_in_order.hpp"

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/support/batch_text.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

struct Folder {
  std::function<std::optional<Batch>()> reader(Cancellation cancellation = {}) const {
    const auto files = std::make_shared<std::vector<InputFile>>(
        plan::list_files(folder.path(), {}, {}, field_names(columns), {}));
    check_columns(*files, columns, false);
    return plan::read_in_order(files, columns, std::move(cancellation));
  }

  /// The rows, and then "end" or an error.
  std::string read() const {
    const auto next = reader();
    std::string seen;
    try {
      while (const std::optional<Batch> batch = next()) {
        BOOST_TEST((batch->rows > 0 && batch->rows <= 32'768));
        seen += text_of(*batch);
      }
    } catch (const Error& failure) {
      return seen + failure.what();
    }
    return seen + "end";
  }

  TemporaryFolder folder;
  Schema columns{{"a", types::int32}, {"b", types::int32}};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(read_in_order_test, Folder)

BOOST_AUTO_TEST_CASE(files_of_any_format_follow_each_other_with_their_folder_keys) {
  folder.write("b=1/x.csv", "a\n10\n11\n");
  folder.write("b=2/x.csv", "a\n");
  folder.write("b=3/x.jsonl", "{\"a\": 12}\n");
  folder.write("b=NULL/x.jsonl", "{\"a\": 13}\n");
  BOOST_TEST(read() == "10|1;11|1;12|3;13|NULL;end");
}

BOOST_AUTO_TEST_CASE(the_earliest_bad_value_of_any_column_ends_the_rows) {
  folder.write("1.csv", "a,b\n1,2\n");
  const std::string path = folder.write("2.csv", "a,b\n3,4\n5,y\nx,6\n7\n");
  BOOST_TEST(read() == "1|2;3|4;" + path + ", line 3, column b: cannot convert 'y' to INT");
}

BOOST_AUTO_TEST_CASE(rows_come_before_a_value_in_a_column_with_no_name) {
  const std::string path = folder.write("1.csv", "a,b,,\n1,2,,\n3,4,,x\n5,6,x,\n");
  BOOST_TEST(read() ==
             "1|2;" + path + ", line 3: there is a value in an extra column with no name");
}

BOOST_AUTO_TEST_CASE(every_row_of_a_long_file_comes_before_its_fault) {
  std::string text = "a,b\n";
  std::string expected;
  for (int row = 0; row < 100'000; ++row) {
    text += fmt::format("{},{}\n", row % 7, row % 9);
    expected += fmt::format("{}|{};", row % 7, row % 9);
  }
  const std::string path = folder.write("1.csv", text + "1,2,3\n4,5\n");
  BOOST_CHECK(read().starts_with(expected + path +
                                 ", line 100002: the row has 3 columns, but the first has 2\n"));
}

BOOST_AUTO_TEST_CASE(a_cancelled_read_throws) {
  folder.write("1.csv", "a,b\n1,2\n");
  BOOST_CHECK_THROW(reader({std::make_shared<std::atomic<uint32_t>>(1), 1})(), Error);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
