#include "codecs/csv_outline.hpp"

#include <algorithm>
#include <unordered_set>

#include "codecs/csv_scanner.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "codecs/notation.hpp"
#include "codecs/parse_value.hpp"
#include "codecs/type_guess.hpp"

namespace weft {
namespace {

constexpr size_t most_title_rows = 20;
constexpr size_t sample_lines = 120;
constexpr size_t sample_bytes = size_t{1} << 20;

struct Row {
  std::vector<std::string> cells;  ///< With no quotes, and no white space around them.
  size_t start = 0;
  size_t end = 0;
  bool padded = true;

  size_t filled() const { return cells.size() - std::ranges::count(cells, ""); }
};

/// The first rows of a file that are not blank, as one delimiter divides them.
class Sample {
 public:
  Sample(std::string_view text, const TextOptions& options, size_t most_rows,
         const std::unordered_set<std::string>& wanted)
      : options_(options), notation_(options.notation) {
    CsvScanner scanner(options);
    scanner.scan(text);
    for (size_t at = 0; at < scanner.rows() && rows_.size() < most_rows; ++at) {
      Row row = row_of(scanner, at);
      const std::string_view line = text.substr(row.start, row.end - row.start);
      const bool is_bare = line.find_first_not_of(",;\t| \r\n") == std::string::npos ||
                           (row.filled() == 0 && line.find(options.quote) == std::string::npos);
      const bool is_data = !options.header && options.keeps_empty_rows && row.cells.size() > 1;
      if (is_data || !is_bare) rows_.push_back(std::move(row));
    }
    if (!options.header || rows_.empty()) return;
    size_t most_above = 0;
    for (size_t at = 0; at < std::min(rows_.size(), most_title_rows); ++at) {
      const size_t filled = rows_[at].filled();
      if (filled <= std::exchange(most_above, std::max(most_above, filled))) continue;
      const auto matches = static_cast<size_t>(std::ranges::count_if(
          rows_[at].cells, [&](const auto& name) { return wanted.contains(fold_case(name)); }));
      if (matches > matches_ || (matches_ == 0 && at != 0 && is_header_below_title(at)))
        first_ = at;
      matches_ = std::max(matches_, matches);
      if (!wanted.empty() && matches_ >= wanted.size()) break;
    }
  }

  bool empty() const { return rows_.empty(); }
  char delimiter() const { return options_.delimiter; }
  size_t matches() const { return matches_; }
  /// The header, or the first row of a file that has none.
  const Row& first() const { return rows_[first_]; }

  /// The best delimiter gives the expected names, or else a table of the most values.
  auto score() const {
    const size_t width = first().cells.size();
    const bool is_table = width > 1 && is_regular(first_);
    size_t typed = 0;
    for (size_t column = 0; is_table && matches_ == 0 && column < width; ++column)
      typed += holds_values(std::min(first_ + 1, rows_.size() - 1), width, column);
    return std::tuple(matches_, is_table, static_cast<double>(typed) / static_cast<double>(width),
                      width);
  }

  /// Whether the first row has values, and no name above a column of values.
  bool starts_with_data() const {
    const std::vector<std::string>& cells = first().cells;
    std::vector<std::string> values;
    for (size_t column = 0; column < cells.size(); ++column) {
      const TypeGuess guess = guess_of(cells[column]);
      if (guess.has_words() && holds_values(first_ + 1, cells.size(), column)) return false;
      if (guess.has_values() && !guess.has_words()) values.push_back(cells[column]);
    }
    return first_ == 0 && !values.empty() && !are_years(values);
  }

  /// Whether some column of numbers has a decimal comma beyond doubt, and none such a point.
  bool has_decimal_commas(size_t first_data) const {
    const size_t width = first().cells.size();
    const auto shows = [&](char mark) {
      for (size_t column = 0; column < width; ++column) {
        const auto has_mark = [&](const Row& row) {
          return row.cells.size() == width && shows_decimal_separator(row.cells[column], mark);
        };
        if (std::ranges::any_of(std::span(rows_).subspan(first_ + first_data), has_mark) &&
            holds_values(first_ + first_data, width, column))
          return true;
      }
      return false;
    };
    return shows(',') && !shows('.');
  }

 private:
  static Row row_of(const CsvScanner& scanner, size_t at) {
    Row row{.start = scanner.start_of(at), .end = scanner.start_of(at + 1)};
    Buffer<char> room;
    room.reserve(row.end - row.start);
    for (size_t column = 0; column < scanner.cell_count(at); ++column) {
      const std::string_view raw = scanner.raw_cell(at, column);
      row.padded = row.padded && (column == 0 || raw.starts_with(' '));
      row.cells.emplace_back(trim(scanner.unquoted(raw, room).value_or(raw)));
    }
    return row;
  }

  /// Columns are often named so.
  static bool are_years(std::span<const std::string> values) {
    Int128 last = 0;
    for (const std::string& value : values) {
      const Int128 year = parse_scaled(value, 0).value_or(Parsed{}).value;
      if (value.size() != 4 || year < 1900 || year > 2100 || (last != 0 && year != last + 1))
        return false;
      last = year;
    }
    return values.size() > 1;
  }

  TypeGuess guess_of(const std::string& cell) const {
    const std::string word = fold_case(cell);
    TypeGuess guess;
    if (word != "na" && word != "n/a" && word != "null" &&
        std::ranges::count(options_.null_texts, cell) == 0)
      guess.admit(cell, notation_);
    return guess;
  }

  /// Whether most of the rows from `first` on are as wide as it.
  bool is_regular(size_t first) const {
    const auto rows = std::span(rows_).subspan(first);
    const size_t alike = std::ranges::count_if(
        rows, [&](const Row& row) { return row.cells.size() == rows[0].cells.size(); });
    return 2 * alike > rows.size();
  }

  /// Whether a column has mostly values and not words, in the rows of this width from `first` on.
  bool holds_values(size_t first, size_t width, size_t column) const {
    constexpr int enough = 8;
    int lead = 0;
    for (size_t at = first; at < rows_.size() && std::abs(lead) < enough; ++at) {
      if (rows_[at].cells.size() != width) continue;
      const TypeGuess guess = guess_of(rows_[at].cells[column]);
      lead += guess.has_words() ? -1 : guess.has_values();
    }
    return lead > 0;
  }

  /// What is taken for a title is dropped, so a row of words is not enough: it needs values below
  /// it, or a gap or a lone cell above it.
  bool is_header_below_title(size_t at) const {
    const Row& row = rows_[at];
    const size_t width = row.cells.size();
    if (row.filled() < 2 || !is_regular(at)) return false;
    bool names_values = false;
    for (size_t column = 0; column < width; ++column) {
      const TypeGuess guess = guess_of(row.cells[column]);
      if (guess.has_values() && !guess.has_words()) return false;
      names_values = names_values || (guess.has_words() && holds_values(at + 1, width, column));
    }
    const Row& above = rows_[at - 1];
    const bool is_apart = above.end != row.start && (above.cells.size() != width || at == 1);
    const bool is_lone = at == 1 && above.filled() == 1 && (delimiter() == ',' || width > 2);
    return names_values || (above.filled() == 1 && is_apart) || is_lone;
  }

  TextOptions options_;
  NotationReader notation_;
  std::vector<Row> rows_;
  size_t first_ = 0;
  size_t matches_ = 0;
};

std::optional<Sample> best_sample(std::string_view text, TextOptions options, size_t most_rows,
                                  std::span<const std::string> expected) {
  std::unordered_set<std::string> wanted;
  for (const std::string& name : expected) wanted.insert(fold_case(name));
  // A tie goes to the earlier, and a comma is the likeliest to be a part of a value.
  std::string delimiters = options.delimiter != 0 ? std::string(1, options.delimiter) : "\t;|,";
  std::optional<Sample> best;
  for (const char delimiter : delimiters) {
    if (delimiter != delimiters.back() && text.find(delimiter) == std::string::npos) continue;
    options.delimiter = delimiter;
    Sample sample(text, options, most_rows, wanted);
    if (sample.empty()) continue;
    const bool is_default = delimiter == ',' && sample.first().cells.size() == 1;
    if (!best || sample.score() > best->score() || (is_default && sample.score() == best->score()))
      best = std::move(sample);
  }
  return best;
}

std::optional<CsvOutline> outline_of(const TextWindow& window, std::string_view text,
                                     TextOptions options, size_t most_rows,
                                     std::span<const std::string> expected) {
  const std::optional<Sample> sample = best_sample(text, options, most_rows, expected);
  if (!sample) {
    if (!window.ended() || text.find(options.quote) == std::string::npos) return std::nullopt;
    throw window.failure(text.find(options.quote), "a quote is opened and never closed");
  }
  const Row& first = sample->first();
  if (const auto fault = window.encoding_fault(text.substr(0, first.end)))
    throw Error(fault->error);
  // Such is UTF-16 with no byte-order mark.
  if (options.header && text.substr(0, first.end).find('\0') != std::string::npos)
    throw window.encoding_failure(0);
  if (options.header && sample->matches() == 0) {
    if (expected.empty() && options.guesses_header) options.header = !sample->starts_with_data();
    if (!expected.empty() && most_rows == 1) {
      throw window.failure(first.start, "the header names none of the columns")
          .with_remedy("if there is no header, add (HEADER false)");
    }
  }
  options.delimiter = sample->delimiter();
  if (options.header) options.skipped_lines = window.line_at(first.end) - 1;
  // With no table to say that it is a number, a quoted 1,2 between commas may well be a list.
  Notation& notation = options.notation;
  if (most_rows > 1 && notation.decimal_separator == 0 && notation.thousands != ',' &&
      (options.delimiter != ',' || !expected.empty()) && sample->has_decimal_commas(options.header))
    notation.decimal_separator = ',';

  std::vector<std::string> names = first.cells;
  while (options.header && !names.empty() && names.back().empty()) names.pop_back();
  for (size_t i = 0; i < names.size(); ++i) {
    if (!options.header || (names[i].empty() && expected.empty()))
      names[i] = i < expected.size() ? expected[i] : fmt::format("column{}", i);
  }
  const bool padded = first.padded && (options.header || first.cells.size() > 2);
  return CsvOutline{{std::move(options), static_cast<uint32_t>(first.cells.size()),
                     static_cast<uint32_t>(names.size()), padded && first.cells.size() > 1},
                    std::move(names)};
}

}  // namespace

std::optional<CsvOutline> outline_csv(TextWindow& window, const TextOptions& options,
                                      std::span<const std::string> expected) {
  if (!window.skip_first_lines(options.skipped_lines)) return std::nullopt;
  size_t end = 0;
  // It takes more only if blank lines or a quoted cell fill all that it has.
  for (size_t factor = 1;; factor *= 2) {
    size_t size = 1;
    for (size_t lines = 0; size != 0 && lines < factor * sample_lines; ++lines) {
      end += size = window.peek_line(end).size();
      if (end > factor * sample_bytes && lines > 2) break;
    }
    if (size != 0 && !best_sample(window.text().substr(0, end), options, 1, {})) continue;
    return outline_of(window, window.text().substr(0, end), options, sample_lines, expected);
  }
}

std::optional<CsvOutline> outline_live_csv(TextWindow& window, const TextOptions& options,
                                           std::span<const std::string> expected) {
  if (!window.skip_first_lines(options.skipped_lines)) return std::nullopt;
  while (!best_sample(window.text(), options, 1, {}) && window.grow()) {
  }
  return outline_of(window, window.text(), options, 1, expected);
}

}  // namespace weft
