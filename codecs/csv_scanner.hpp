#pragma once

#include <optional>
#include <string_view>

#include "codecs/memory.hpp"
#include "codecs/text_options.hpp"

namespace weft {

/// Follows the quotes of whole lines of CSV. A quote opens only at the start of a cell, perhaps
/// after spaces, so that of 5" disk is an ordinary character.
class QuoteWalker {
 public:
  QuoteWalker(std::string_view lines, const TextOptions& options, bool starts_inside = false)
      : text_(lines),
        delimiter_(options.delimiter),
        quote_(options.quote),
        escape_(options.escape),
        is_inside_(starts_inside) {}

  /// Whether the quote at `at` opens or closes. It must be given each of them, in order.
  bool toggles(size_t at);
  /// Takes at once the `quotes` of the 64 bytes from `at`, if each is next to one of the `borders`
  /// on its outer side, and so toggles. Gives a bit for each byte that is inside.
  std::optional<uint64_t> toggle_all(size_t at, uint64_t quotes, uint64_t borders);
  /// Walks all the quotes. Returns whether the text ends inside a pair.
  bool ends_inside();

  /// Whether a quoted cell may hold an escape or a doubled quote.
  bool saw_escapes() const { return saw_escapes_; }
  /// The first closing quote that does not end its cell.
  std::optional<size_t> stray() const { return stray_; }

 private:
  bool is_border(char c) const { return c == delimiter_ || c == '\n' || c == '\r'; }

  std::string_view text_;
  char delimiter_;
  char quote_;
  char escape_;
  bool is_inside_;
  bool saw_escapes_ = escape_ != 0;
  size_t after_closing_ = SIZE_MAX;
  std::optional<size_t> stray_;
};

/// Finds the cells of CSV text, 64 bytes at a time.
class CsvScanner {
 public:
  explicit CsvScanner(TextOptions options) : options_(std::move(options)) {}

  /// Scans the whole rows at the start of `text`, which needs `block_padding_bytes` after it.
  void scan(std::string_view text);

  size_t rows() const { return rows_; }
  /// Where a row starts in the text. That of `rows()` is where the whole rows end.
  size_t start_of(size_t row) const {
    if (row == 0) return 0;
    const size_t end = ends_[firsts_[row] - 1];
    return end + 1 + (text_[end] == '\r' && end + 1 < text_.size() && text_[end + 1] == '\n');
  }
  size_t cell_count(size_t row) const { return firsts_[row + 1] - firsts_[row]; }
  /// With its quotes.
  std::string_view raw_cell(size_t row, size_t column) const {
    const uint32_t* end = ends_.data() + firsts_[row] + column;
    const size_t start = column == 0 ? start_of(row) : end[-1] + 1;
    return {text_.data() + start, *end - start};
  }

  bool saw_quotes() const { return saw_quotes_; }
  bool saw_escapes() const { return saw_escapes_; }
  /// What lies between the quotes of a raw cell, or nothing if it has none. If that holds escapes,
  /// the text is added to `room`, which must not have to grow.
  std::optional<std::string_view> unquoted(std::string_view raw, Buffer<char>& room) const {
    if (!saw_quotes_) return std::nullopt;
    while (raw.starts_with(' ')) raw.remove_prefix(1);
    if (!raw.starts_with(options_.quote)) return std::nullopt;
    raw.remove_prefix(1);
    raw = raw.substr(0, raw.rfind(options_.quote));
    return saw_escapes_ ? unescaped(raw, room) : raw;
  }
  /// The offset of the first closing quote that does not end its cell.
  std::optional<size_t> stray_quote() const { return stray_; }

 private:
  std::string_view unescaped(std::string_view text, Buffer<char>& room) const;

  TextOptions options_;
  std::string_view text_;
  Buffer<uint32_t> ends_;    ///< The offset of the delimiter or line break after each cell.
  Buffer<uint32_t> firsts_;  ///< The number of the first cell of each row, and of one more.
  size_t rows_ = 0;
  bool saw_quotes_ = false;
  bool saw_escapes_ = false;
  std::optional<size_t> stray_;
};

}  // namespace weft
