#include "codecs/csv_file.hpp"

#include <algorithm>

#include "codecs/csv_scanner.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"

namespace weft {
namespace {

class CsvReader final : public CellReader {
 public:
  CsvReader(std::shared_ptr<TextWindow> window, CsvDialect dialect)
      : window_(std::move(window)), dialect_(std::move(dialect)), scanner_(dialect_.options) {
    window_->skip_first_lines(dialect_.options.skipped_lines);
  }

  std::optional<size_t> next_rows() override {
    if (fault_) throw Error(*fault_);
    window_->consume(std::exchange(scanned_bytes_, 0));
    // A block of a wide file needs more bytes to hold a useful number of rows.
    const size_t wanted_bytes = std::min<size_t>(size_t{dialect_.column_count} << 12, 4 << 20);
    for (bool more = true; more;) {
      more = window_->grow();
      if (more && window_->text().size() < wanted_bytes) continue;
      scanner_.scan(window_->text());
      scanned_bytes_ = scanner_.start_of(scanner_.rows());
      if (scanned_bytes_ != 0) return keep_rows();
    }
    if (!window_->ended() || window_->text().empty()) return std::nullopt;
    throw window_->failure(0, "a quote is opened and never closed").with_remedy(quote_remedy);
  }

  Cells cells(uint32_t position) override {
    cells_.resize(kept_.size());
    std::string_view* out = cells_.data();
    for (const uint32_t row : kept_) {
      const std::string_view raw = scanner_.raw_cell(row, position);
      *out++ = {raw.empty() ? nullptr : raw.data(), raw.size()};
    }
    const std::vector<std::string>& nulls = dialect_.options.null_texts;
    const bool padded = dialect_.padded && position > 0;
    if (!scanner_.saw_quotes() && !padded && nulls.empty()) return cells_;
    unescaped_.clear();
    unescaped_.reserve(scanned_bytes_);
    const char quote = dialect_.options.quote;
    const bool quotes_are_plain = scanner_.saw_quotes() && !scanner_.saw_escapes();
    for (std::string_view& cell : cells_) {
      if (quotes_are_plain && cell.size() > 1 && cell.front() == quote && cell.back() == quote) {
        cell = {cell.data() + 1, cell.size() - 2};
        continue;
      }
      if (const auto inside = scanner_.unquoted(cell, unescaped_)) {
        cell = *inside;
        continue;
      }
      if (padded && cell.starts_with(' ')) cell.remove_prefix(1);
      if (cell.empty() || std::ranges::find(nulls, cell) != nulls.end()) cell = {};
    }
    return cells_;
  }

  size_t line_of(size_t row) const override {
    return window_->line_at(scanner_.start_of(kept_[row]));
  }

 private:
  static constexpr const char* quote_remedy =
      "add the option ESCAPE '\\' if a backslash protects quotes, or QUOTE '' if they are plain "
      "text";

  /// Lists the rows that hold data, up to the first that is malformed.
  size_t keep_rows() {
    const std::string_view text = window_->text().substr(0, scanned_bytes_);
    size_t end = scanner_.rows();
    const auto stop_at = [&](size_t offset, Error why) {
      if (offset >= scanner_.start_of(end)) return;
      while (scanner_.start_of(end) > offset) --end;
      fault_ = std::move(why);
    };
    if (const auto stray = scanner_.stray_quote(); stray && *stray < text.size()) {
      stop_at(*stray,
              window_->failure(*stray, "text follows a closing quote").with_remedy(quote_remedy));
    }
    if (const auto fault = window_->encoding_fault(text)) stop_at(fault->offset, fault->error);
    kept_.resize(end);
    size_t count = 0;
    const size_t columns = dialect_.column_count;
    const bool all_named = dialect_.named_count == columns;
    for (uint32_t row = 0; row < end; ++row) {
      const char first = text[scanner_.start_of(row)];
      const bool is_usual = scanner_.cell_count(row) == columns && all_named &&
                            static_cast<uint8_t>(first) > ' ' &&
                            first != dialect_.options.delimiter;
      if (is_usual || holds_data(row)) {
        kept_[count++] = row;
      } else if (auto fault = fault_in(row)) {
        fault_ = std::move(fault);
        break;
      }
    }
    kept_.resize(count);
    return count;
  }

  /// Whether the cells of a row, from `column` on, have nothing but white space.
  bool is_blank(size_t row, size_t column = 0) const {
    for (; column < scanner_.cell_count(row); ++column) {
      const std::string_view cell = trim(scanner_.raw_cell(row, column));
      const bool is_pair_of_quotes = cell.size() == 2 && cell[0] == dialect_.options.quote &&
                                     cell[1] == dialect_.options.quote;
      if (!cell.empty() && (!is_pair_of_quotes || column < dialect_.named_count)) return false;
    }
    return true;
  }

  bool holds_data(size_t row) const {
    const size_t columns = dialect_.column_count;
    if (scanner_.cell_count(row) != columns || !is_blank(row, dialect_.named_count)) return false;
    if (columns == 1 || dialect_.options.keeps_empty_rows) return true;
    for (size_t column = 0; column < dialect_.named_count; ++column) {
      const std::string_view cell = scanner_.raw_cell(row, column);
      if (!cell.empty() && (!dialect_.padded || cell != " ")) return true;
    }
    return false;
  }

  /// For a row that holds no data.
  std::optional<Error> fault_in(size_t row) const {
    if (is_blank(row)) return std::nullopt;
    const size_t start = scanner_.start_of(row);
    const size_t count = scanner_.cell_count(row);
    if (count == dialect_.column_count)
      return window_->failure(start, "there is a value in an extra column with no name");
    const Error fault =
        window_->failure(start, fmt::format("the row has {}, but the first has {}",
                                            counted(count, "column"), dialect_.column_count));
    return count < dialect_.column_count
               ? fault
               : fault.with_remedy(
                     "quote a value that holds the delimiter, or add the option "
                     "SKIP to pass over a title");
  }

  std::shared_ptr<TextWindow> window_;
  CsvDialect dialect_;
  CsvScanner scanner_;
  size_t scanned_bytes_ = 0;
  Buffer<uint32_t> kept_;  ///< Rows of the scanner.
  Buffer<std::string_view> cells_;
  Buffer<char> unescaped_;
  std::optional<Error> fault_;  ///< What comes after the last rows.
};

}  // namespace

std::unique_ptr<CellReader> read_csv(std::shared_ptr<TextWindow> window, CsvDialect dialect) {
  return std::make_unique<CsvReader>(std::move(window), std::move(dialect));
}

}  // namespace weft
