#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "codecs/cast.hpp"
#include "codecs/csv_file.hpp"
#include "codecs/format_value.hpp"
#include "codecs/text_pieces.hpp"
#include "tests/model/random.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

class OneCell final : public CellReader {
 public:
  explicit OneCell(const std::string& text)
      : padded_(text + std::string(block_padding_bytes, '7')), cell_(padded_.data(), text.size()) {}

  std::optional<size_t> next_rows() override { return 1; }
  Cells cells(uint32_t /*position*/) override { return {&cell_, 1}; }
  size_t line_of(size_t /*row*/) const override { return 1; }

 private:
  std::string padded_;
  std::string_view cell_;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(text_cells_test)

BOOST_AUTO_TEST_CASE(a_cell_converts_as_a_cast_does) {
  model::for_seeds(3000, [](model::Random& random) {
    auto text =
        random.pick<std::string>({"7", "-2147483648", "12.505", "-0.0", "15.929999999999999",
                                  "123456789012345678", "16777217.5", "2024-02-29", "23:59:59.999",
                                  "1969.12.31T09:25:21.401000001", "2023-07-11 00:00:00Z", "true"});
    for (size_t edits = random.below(3); edits != 0; --edits) {
      text.replace(random.below(text.size()), random.below(2), 1,
                   std::string_view("0123456789.-:/e")[random.below(15)]);
    }
    for (const Type type :
         {types::boolean, types::int16, types::int32, types::int64, types::float32, types::float64,
          types::decimal(9, 2), types::decimal(30, 12), types::date, types::time(0), types::time(),
          types::timestamp(3), types::timestamp(9), types::timestamptz}) {
      const auto rows =
          convert_cells(std::make_unique<OneCell>(text), "", {{0, {"c", type}}}, {})->next();
      BOOST_TEST_INFO(text << " as " << type.name());
      BOOST_TEST((rows->rows == 0 ? "NULL" : value_text(rows->columns[0])) ==
                 value_text(try_cast(text_constant(text), type, CastMode::storing)));
    }
  });
}

BOOST_AUTO_TEST_CASE(pieces_of_any_size_give_the_cells_and_lines_that_were_written) {
  const TemporaryFolder folder;
  model::for_seeds(60, [&](model::Random& random) {
    const auto end = random.pick<std::string>({"\n", "\r\n", "\r"});
    const std::vector<std::pair<std::string, std::string>> spellings{
        {"plain", "plain"},
        {"5\" disk", "5\" disk"},
        {"\"\"", ""},
        {"\"a\"\",\"", "a\","},
        {"\"" + end + "1,2\"", end + "1,2"}};
    std::string text = "\xEF\xBB\xBF\"title" + end;
    std::string expected;
    const bool is_long = random.below(20) == 0;
    for (size_t row = 0, line = 2; row < (is_long ? 30'000 : 60); ++row) {
      const auto& [written, meant] = spellings[random.below(spellings.size())];
      text += fmt::format("{},{}{}", row, written, end);
      expected += fmt::format("{}:{};", line, meant);
      line += meant.starts_with(end) ? 2 : 1;
    }
    const UserInput input = UserInput::open({folder.write("in.csv", text)});
    const TextOptions options{.delimiter = ',', .skipped_lines = 1};
    const auto pieces =
        cut_into_pieces(input, options, is_long ? 150'000 : 1 + random.below(100), [] {});
    BOOST_TEST(pieces.size() > 1);
    std::string seen;
    for (const ByteRange piece : pieces) {
      const auto reader = read_csv(std::make_shared<TextWindow>(TextWindow::open(input, {}, piece)),
                                   {options, 2, 2});
      while (const auto rows = reader->next_rows()) {
        const Cells cells = reader->cells(1);
        for (size_t row = 0; row < *rows; ++row)
          seen += fmt::format("{}:{};", reader->line_of(row), cells[row]);
      }
    }
    BOOST_CHECK(seen == expected);
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
