#include "codecs/csv_file.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include <arrow/csv/options.h>
#include <arrow/csv/parser.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/errors.hpp"
#include "codecs/file.hpp"
#include "codecs/gather.hpp"
#include "codecs/names.hpp"
#include "codecs/parse_value.hpp"

namespace weft {
namespace {

using arrow::csv::BlockParser;

constexpr size_t block_bytes = size_t{256} << 10;
constexpr size_t longest_row_bytes = size_t{256} << 20;
constexpr int most_title_lines = 20;

arrow::csv::ParseOptions parse_options(char delimiter) {
  arrow::csv::ParseOptions options;
  options.delimiter = delimiter;
  options.newlines_in_values = true;
  options.ignore_empty_lines = false;  // So that the rows of a block can be counted as lines.
  return options;
}

size_t count_lines(std::string_view text) {
  return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

template <class Visit>
void visit_cells(const BlockParser& parser, uint32_t column, const Visit& visit) {
  check(parser.VisitColumn(
      static_cast<int32_t>(column), [&](const uint8_t* data, uint32_t size, bool quoted) {
        visit(std::string_view(reinterpret_cast<const char*>(data), size), quoted);
        return arrow::Status::OK();
      }));
}

/// The unread start of a file, which grows on demand. The file appears to end with a line break.
class Window {
 public:
  explicit Window(const std::string& path) : path_(path), file_(File::open(path, O_RDONLY)) {
    grow();
    if (text().starts_with("\xEF\xBB\xBF")) consume(3);
  }

  const std::string& path() const { return path_; }
  size_t line() const { return line_; }
  /// A last CR is held back, since it may be half of a CRLF.
  std::string_view text() const {
    return {bytes_.data(), bytes_.size() - (!ended_ && !bytes_.empty() && bytes_.back() == '\r')};
  }

  /// Returns false at the end of the file.
  bool grow() {
    if (ended_) return false;
    const size_t held = bytes_.size();
    if (held > longest_row_bytes) {
      throw failure(line_, "a row passes the limit of 256 MiB; is a quote not closed?");
    }
    bytes_.resize(held + std::max(block_bytes, held));
    bytes_.resize(held + file_.read(std::span(bytes_).subspan(held)));
    ended_ = bytes_.size() == held;
    if (ended_ && held != 0 && bytes_.back() != '\n') bytes_.push_back('\n');
    return true;
  }

  void consume(size_t size) {
    line_ += count_lines(text().substr(0, size));
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(size));
  }

  /// The next line with its line break, or nothing at the end.
  std::string take_line() {
    size_t end = 0;
    while ((end = text().find_first_of("\r\n")) == std::string_view::npos) {
      if (!grow()) return {};
    }
    std::string taken(text().substr(0, end + (text().substr(end).starts_with("\r\n") ? 2 : 1)));
    consume(taken.size());
    return taken;
  }

  void skip_lines(uint32_t count) {
    while (count-- > 0 && !take_line().empty()) {
    }
  }

  Error failure(size_t line, std::string_view cause) const {
    return error(ErrorKind::data, "{}, line {}: {}", path_, line, cause);
  }

  void check_utf8(std::string_view part, size_t first_line) const {
    if (is_utf8(part) && part.find('\0') == std::string_view::npos) return;
    for (size_t end = 0; (end = part.find('\n')) < part.size(); ++first_line) {
      if (!is_utf8(part.substr(0, end)) || part.find('\0') < end) break;
      part.remove_prefix(end + 1);
    }
    throw failure(first_line, "the text is not UTF-8").with_remedy("save the file as UTF-8");
  }

 private:
  std::string path_;
  File file_;
  Buffer<char> bytes_;
  bool ended_ = false;
  size_t line_ = 1;
};

std::vector<std::string> split_line(std::string_view line, char delimiter) {
  BlockParser parser(parse_options(delimiter), -1, 1, 1);
  uint32_t size = 0;
  check(parser.ParseFinal(line, &size));
  std::vector<std::string> cells;
  for (int32_t column = 0; column < parser.num_cols(); ++column) {
    visit_cells(parser, column, [&](std::string_view cell, bool) { cells.emplace_back(cell); });
  }
  return cells;
}

class CsvReader final : public FileReader {
 public:
  CsvReader(const std::string& path, CsvDialect dialect, std::vector<uint32_t> columns)
      : window_(path), dialect_(std::move(dialect)), columns_(std::move(columns)) {
    window_.skip_lines(dialect_.skipped_lines);
  }

  std::optional<Batch> next() override {
    window_.consume(std::exchange(parsed_bytes_, 0));
    for (bool more = true; more;) {
      more = window_.grow();
      const auto parser = parse(INT32_MAX, parsed_bytes_);
      if (parsed_bytes_ == 0) continue;
      window_.check_utf8(window_.text().substr(0, parsed_bytes_), window_.line());
      return cells_of(*parser);
    }
    if (window_.text().empty()) return std::nullopt;
    throw window_.failure(window_.line(), "a quote is opened and never closed");
  }

  std::string place_of(size_t row) const override {
    return fmt::format("line {}", line_of(kept_rows_[row]));
  }

 private:
  size_t line_of(int32_t parsed_row) const {
    uint32_t before = 0;
    if (parsed_row > 0) parse(parsed_row, before);
    return window_.line() + count_lines(window_.text().substr(0, before));
  }

  /// Parses whole rows from the start of the window.
  std::unique_ptr<BlockParser> parse(int32_t most_rows, uint32_t& size) const {
    const std::string_view text = window_.text();
    std::optional<Error> refusal;
    auto options = parse_options(dialect_.delimiter);
    options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
      if (trim(row.text).empty()) return arrow::csv::InvalidRowResult::Skip;
      refusal = window_.failure(
          window_.line() + count_lines(text.substr(0, row.text.data() - text.data())),
          fmt::format("the row has {}, but the first has {}", counted(row.actual_columns, "column"),
                      row.expected_columns));
      return arrow::csv::InvalidRowResult::Error;
    };
    auto parser = std::make_unique<BlockParser>(options, dialect_.column_count, 1, most_rows);
    const arrow::Status status = parser->Parse(text, &size);
    if (refusal) throw Error(*refusal);
    check(status);
    return parser;
  }

  Batch cells_of(const BlockParser& parser) {
    Batch batch{{}, static_cast<size_t>(parser.num_rows())};
    for (const uint32_t column : columns_) {
      DictionaryBuilder words;
      Buffer<uint8_t> valid;
      visit_cells(parser, column, [&](std::string_view cell, bool quoted) {
        if (dialect_.padded && column > 0 && !quoted && cell.starts_with(' ')) {
          cell.remove_prefix(1);
          quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
          if (quoted) cell = cell.substr(1, cell.size() - 2);
        }
        words.add(cell);
        valid.push_back(quoted || !(cell.empty() || cell == dialect_.null_text));
      });
      Vector& text =
          batch.columns.emplace_back(entries_of(std::move(words).finish(), types::string));
      if (std::ranges::count(valid, 0) != 0) text.valid = share(std::move(valid));
    }
    Buffer<uint8_t> filled(batch.rows, dialect_.column_count == 1);
    for (uint32_t column = 0; column < dialect_.column_count && std::ranges::count(filled, 0) != 0;
         ++column) {
      size_t row = 0;
      visit_cells(parser, column,
                  [&](std::string_view cell, bool) { filled[row++] |= !cell.empty(); });
    }
    kept_rows_.clear();
    for (size_t row = 0; row < batch.rows; ++row) {
      if (filled[row]) kept_rows_.push_back(static_cast<int32_t>(row));
    }
    for (uint32_t column = dialect_.named_count; column < dialect_.column_count; ++column) {
      int32_t row = 0;
      visit_cells(parser, column, [&](std::string_view cell, bool) {
        if (!trim(cell).empty())
          throw window_.failure(line_of(row), "there is a value in an extra column with no name");
        ++row;
      });
    }
    return kept_rows_.size() == batch.rows && batch.rows != 0 ? batch : take(batch, kept_rows_);
  }

  Window window_;
  CsvDialect dialect_;
  std::vector<uint32_t> columns_;
  uint32_t parsed_bytes_ = 0;
  Buffer<int32_t> kept_rows_;
};

}  // namespace

CsvOutline outline_csv(const std::string& path, const CsvOptions& options,
                       std::span<const std::string> expected) {
  std::unordered_set<std::string> wanted;
  for (const std::string& name : expected) wanted.insert(fold_case(name));
  const std::string delimiters = options.delimiter ? std::string(1, options.delimiter) : ",;\t|";
  Window window(path);
  if (window.text().starts_with("\x1f\x8b") || window.text().starts_with("\x28\xb5\x2f\xfd") ||
      window.text().starts_with("PK\x03")) {
    throw error(ErrorKind::data, "{} is compressed, which is not supported", path)
        .with_remedy("unpack it first");
  }
  window.skip_lines(options.skipped_lines);
  CsvOutline best;
  size_t best_matches = 0;
  std::map<char, size_t> most_cells_above;
  for (int tried = 0; tried < most_title_lines;) {
    const std::string line = window.take_line();
    if (line.empty()) break;
    if (line.find_first_not_of(delimiters + " \r\n") == std::string::npos) continue;
    window.check_utf8(line, window.line() - 1);
    for (const char delimiter : delimiters) {
      std::vector<std::string> names = split_line(line, delimiter);
      const bool padded = names.size() > 1 &&
                          std::all_of(names.begin() + 1, names.end(), [](const std::string& name) {
                            return name.starts_with(' ');
                          });
      for (std::string& name : names) name = std::string(trim(name));
      const size_t cells = names.size() - std::ranges::count(names, "");
      const size_t above =
          std::exchange(most_cells_above[delimiter], std::max(most_cells_above[delimiter], cells));
      const auto matches = static_cast<size_t>(std::ranges::count_if(
          names, [&](const std::string& name) { return wanted.contains(fold_case(name)); }));
      if (above < cells && (matches > best_matches || (tried == 0 && matches == best_matches &&
                                                       names.size() > best.names.size()))) {
        best = {{delimiter, static_cast<uint32_t>(window.line() - 1),
                 static_cast<uint32_t>(names.size()), 0, padded, options.null_text},
                std::move(names)};
        best_matches = matches;
      }
    }
    ++tried;
    if (!options.header || best_matches >= wanted.size()) break;
  }
  if (best.names.empty()) throw error(ErrorKind::data, "{} is empty", path);
  for (size_t i = 0; !options.header && i < best.names.size(); ++i) {
    best.names[i] = i < expected.size() ? expected[i] : fmt::format("column{}", i);
    best.dialect.skipped_lines = options.skipped_lines;
    best.dialect.padded = false;
  }
  while (best.names.back().empty()) best.names.pop_back();
  best.dialect.named_count = best.names.size();
  return best;
}

std::unique_ptr<FileReader> read_csv(const std::string& path, CsvDialect dialect,
                                     std::vector<uint32_t> columns) {
  return std::make_unique<CsvReader>(path, std::move(dialect), std::move(columns));
}

}  // namespace weft
