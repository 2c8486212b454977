#include "codecs/json_file.hpp"

#include <simdjson.h>

#include <unordered_map>

#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "codecs/notation.hpp"
#include "codecs/plain_values.hpp"

namespace weft {
namespace {

namespace json = simdjson::ondemand;

static_assert(block_padding_bytes >= simdjson::SIMDJSON_PADDING);

/// Absent keys take room too, so the text alone does not bound a batch.
constexpr size_t most_batch_cells = size_t{1} << 20;

struct Cell {
  enum class Kind : uint8_t { null, literal, text };

  Kind kind;
  std::string_view text;
};

/// Visits all of the value, since the parser checks only what is visited.
Cell cell_of(json::value value, size_t depth) {
  if (depth > limits::nesting)
    throw error(ErrorKind::data, "the value passes the limit of {} levels", limits::nesting);
  const std::string_view token = value.raw_json_token();
  switch (token.empty() ? '\0' : token.front()) {
    case '"': return {Cell::Kind::text, value.get_string().value()};
    case '{':
      for (json::field field : value.get_object()) {
        field.unescaped_key(false).value();
        cell_of(field.value(), depth + 1);
      }
      break;
    case '[':
      for (auto element : value.get_array()) cell_of(element.value(), depth + 1);
      break;
    default: {
      const std::string_view word = trim(token);
      if (word == "null") return {Cell::Kind::null, {}};
      // The last three are not JSON, but are what Python and DuckDB write.
      if (word == "true" || word == "false" || word == "NaN" || word == "Infinity" ||
          word == "-Infinity" || value.get_double().error() == simdjson::SUCCESS)
        return {Cell::Kind::literal, word};
      throw error(ErrorKind::data, "{:?} is not a JSON value", word.substr(0, 40));
    }
  }
  return {Cell::Kind::text, trim({token.begin(), value.current_location().value()})};
}

/// Takes lines apart, and numbers their keys.
class ObjectParser {
 public:
  uint32_t add_name(std::string_view name) {
    const auto [entry, added] = numbers_.try_emplace(fold_case(name), numbers_.size());
    if (added) {
      last_object_.push_back(0);
    }
    return entry->second;
  }

  /// Calls `known(number, cell, token)` for each member of the object in `line` of the window. For
  /// a new key it first asks `admits(key)` whether to add it; if not, it has no number. A failure
  /// gets its place.
  template <class Admits, class Known>
  void parse(const TextWindow& window, std::string_view line, const Admits& admits,
             const Known& known) {
    std::optional<std::string_view> column;
    const auto placed = [&](const Error& why) {
      return error(why.kind(), "{}, line {}{}{}: {}", window.name(),
                   window.line_at(line.data() - window.text().data()), column ? ", column " : "",
                   column.value_or(""), why.cause())
          .with_remedy(why.remedy());
    };
    try {
      if (!line.starts_with('{') || !line.ends_with('}')) {
        throw error(ErrorKind::data, "the line is not a whole JSON object")
            .with_remedy("write one object on each line, as jq -c does");
      }
      json::document document =
          parser_.iterate(line.data(), line.size(), line.size() + block_padding_bytes);
      ++objects_;
      size_t place = 0;
      for (json::field field : document.get_object()) {
        column = field.unescaped_key(false).value();
        const std::optional<uint32_t> number = number_of(*column, place++, admits);
        if (number && std::exchange(last_object_[*number], objects_) == objects_)
          throw error(ErrorKind::data, "the object has this key twice");
        const std::string_view token = trim(field.value().raw_json_token());
        known(number, cell_of(field.value(), 1), token);
        column.reset();
      }
      if (!document.at_end()) {
        throw error(ErrorKind::data, "there is more after the object")
            .with_remedy("write one object on each line, as jq -c does");
      }
    } catch (const simdjson::simdjson_error& failure) {
      throw placed(error(ErrorKind::data, "the line is not valid JSON ({})", failure.what()));
    } catch (const Error& failure) {
      throw placed(failure);
    }
  }

 private:
  struct Spelling {
    std::string key;
    std::optional<uint32_t> number;
  };

  template <class Admits>
  std::optional<uint32_t> number_of(std::string_view key, size_t place, const Admits& admits) {
    if (place < usual_.size() && usual_[place].key == key) return usual_[place].number;
    const auto found = numbers_.find(fold_case(key));
    std::optional<uint32_t> number;
    if (found != numbers_.end()) {
      number = found->second;
    } else if (admits(key)) {
      number = add_name(key);
    }
    if (place == usual_.size()) usual_.emplace_back();
    usual_[place] = {std::string(key), number};
    return number;
  }

  json::parser parser_;
  std::unordered_map<std::string, uint32_t> numbers_;
  /// The key that was last seen at each place in an object, and is likely to be there again.
  std::vector<Spelling> usual_;
  size_t objects_ = 0;
  std::vector<size_t> last_object_;  ///< For each name, the last object that had it.
};

/// Reads a number with no exponent, a word, or a string with no escape. Returns its end, or null.
const char* read_plain_value(const char* at, Cell& cell) {
  const char* end = at + 1;
  if (*at == '"') {
    uint64_t found = 0;
    for (; found == 0; end += std::countr_zero(found) / 8) {
      const uint64_t word = plain::word_at(end);
      found = plain::bytes_equal(word, '"') | plain::bytes_equal(word, '\\') |
              plain::bytes_below(word, ' ');
    }
    cell = {Cell::Kind::text, {at + 1, end}};
    return *end == '"' ? end + 1 : nullptr;
  }
  const auto skip_digits = [](const char* digit) {
    for (uint64_t found = 0; found == 0; digit += std::countr_zero(found) / 8)
      found = plain::non_digits(plain::word_at(digit) ^ plain::in_each_byte('0'));
    return digit;
  };
  const char* digits = at + (*at == '-');
  end = skip_digits(digits);
  if (end == digits) {
    for (const std::string_view word : {"null", "true", "false"}) {
      if (std::string_view(at, word.size()) != word) continue;
      cell = {word == "null" ? Cell::Kind::null : Cell::Kind::literal, {at, word.size()}};
      return at + word.size();
    }
    return nullptr;
  }
  if (*digits == '0' && end != digits + 1) return nullptr;
  if (*end == '.') end = skip_digits(end + 1);
  cell = {Cell::Kind::literal, {at, end}};
  return end[-1] == '.' ? nullptr : end;
}

/// Reads blocks of objects. Most lines differ from the one before only in their values, so they are
/// compared with the text between that one's values, and need no parser.
class JsonReader final : public CellReader {
 public:
  enum class Others : uint8_t { refused, passed_over, added };

  struct Column {
    std::string name;
    bool is_wanted = false;
    bool has_text = false;  ///< Some value is a string, an object or an array.
    Buffer<std::string_view> cells;
  };

  JsonReader(std::shared_ptr<TextWindow> window, Others others)
      : window_(std::move(window)), others_(others) {}

  void add_column(const std::string& name, bool is_wanted) {
    parser_.add_name(name);
    columns_.push_back({name, is_wanted});
  }
  const std::vector<Column>& columns() const { return columns_; }

  std::optional<size_t> next_rows() override { return next_rows(SIZE_MAX); }

  std::optional<size_t> next_rows(size_t most_rows) {
    if (fault_) throw Error(*fault_);
    window_->consume(std::exchange(parsed_bytes_, 0));
    if (window_->peek_line(0).empty()) return std::nullopt;
    std::string_view text = whole_lines(window_->text());
    if (const auto fault = window_->encoding_fault(text)) {
      if (fault->offset == 0) throw Error(fault->error);
      text = text.substr(0, fault->offset);
    }
    row_offsets_.clear();
    members_.clear();
    unescaped_.clear();
    unescaped_.reserve(text.size());
    for (Column& column : columns_) column.cells.clear();
    try {
      while (parsed_bytes_ < text.size() && row_offsets_.size() < most_rows &&
             row_offsets_.size() * columns_.size() < most_batch_cells)
        parsed_bytes_ += add_line(text.substr(parsed_bytes_));
    } catch (const Error& failure) {
      if (failure.kind() != ErrorKind::data) throw;
      fault_ = failure;
    }
    return row_offsets_.size();
  }

  Cells cells(uint32_t position) override {
    columns_.at(position).cells.resize(row_offsets_.size());
    return columns_[position].cells;
  }

  size_t line_of(size_t row) const override { return window_->line_at(row_offsets_[row]); }

 private:
  struct Member {
    std::string_view before;  ///< All from the last value, or the start of the line, to this one.
    std::optional<uint32_t> number;
    Cell cell;
  };

  /// Returns the size of the first line of `text`.
  size_t add_line(std::string_view text) {
    size_t size = match_last_line(text);
    if (size == 0) {
      size = line_size(text);
      if (trim(text.substr(0, size)).empty()) return size;
      parse(text.substr(0, size));
    }
    for (const Member& member : members_) {
      if (!member.number || member.cell.kind == Cell::Kind::null) continue;
      Column& column = columns_[*member.number];
      if (!column.is_wanted) continue;
      column.has_text |= member.cell.kind == Cell::Kind::text;
      if (column.cells.size() != row_offsets_.size()) column.cells.resize(row_offsets_.size());
      column.cells.push_back(member.cell.text);
    }
    row_offsets_.push_back(parsed_bytes_);
    return size;
  }

  /// Returns the size of the line, or 0 if it must be parsed.
  size_t match_last_line(std::string_view text) {
    const char* at = text.data();
    const auto skip = [&](std::string_view same) {
      if (same.size() > static_cast<size_t>(text.end() - at)) return false;
      uint64_t unlike = 0;
      size_t i = 0;
      for (; i + 8 < same.size(); i += 8)
        unlike |= plain::word_at(at + i) ^ plain::word_at(&same[i]);
      unlike |= (plain::word_at(at + i) ^ plain::word_at(&same[i])) << (8 * (i + 8 - same.size()));
      at += same.size();
      return unlike == 0;
    };
    for (Member& member : members_) {
      if (!skip(member.before) || at == text.end()) return 0;
      at = read_plain_value(at, member.cell);
      if (!at) return 0;
    }
    if (members_.empty() || !skip(line_end_)) return 0;
    return at - text.data() + (at != text.end() && at[-1] == '\r' && *at == '\n');
  }

  void parse(std::string_view line) {
    members_.clear();
    const char* rest = line.data();
    const auto add = [&](std::optional<uint32_t> number, Cell cell, std::string_view token) {
      const bool is_string = token.starts_with('"');
      if (is_string) {
        // The parser's own copy lasts only until the next line.
        const size_t start = unescaped_.size();
        unescaped_.insert(unescaped_.end(), cell.text.begin(), cell.text.end());
        cell.text = {unescaped_.data() + start, cell.text.size()};
      }
      members_.push_back({{rest, token.begin()}, number, cell});
      rest = is_string || cell.kind != Cell::Kind::text ? token.end() : cell.text.end();
    };
    parser_.parse(*window_, trim(line), [&](std::string_view key) { return admits(key); }, add);
    line_end_ = {rest, line.end()};
  }

  bool admits(std::string_view key) {
    if (others_ == Others::passed_over) return false;
    if (others_ == Others::refused) {
      throw error(ErrorKind::data, "this is an extra column")
          .with_remedy("list the columns to load, as in COPY t (a, b) FROM ...");
    }
    if (columns_.size() == limits::columns)
      throw error(ErrorKind::resources, "the keys pass the limit of {} columns", limits::columns);
    columns_.push_back({std::string(key), true});
    return true;
  }

  std::shared_ptr<TextWindow> window_;
  Others others_;
  ObjectParser parser_;
  std::vector<Column> columns_;
  std::vector<Member> members_;  ///< Of the last line.
  std::string_view line_end_;    ///< All that follows its last value.
  Buffer<char> unescaped_;
  size_t parsed_bytes_ = 0;
  Buffer<size_t> row_offsets_;
  std::optional<Error> fault_;
};

}  // namespace

bool starts_as_json(TextWindow& window) {
  const std::string_view line = window.peek_content();
  if (!line.starts_with('{')) return false;
  // A brace alone is not enough: a CSV file may start with a GUID.
  const std::string_view rest = trim(line.substr(1));
  return rest.empty() || rest.starts_with('"') || rest.starts_with('}');
}

std::vector<GuessedColumn> survey_json(TextWindow window, const Notation& notation,
                                       const std::function<bool()>& goes_on) {
  JsonReader reader(std::make_shared<TextWindow>(std::move(window)), JsonReader::Others::added);
  const NotationReader values(notation);
  std::vector<GuessedColumn> keys;
  for (size_t most_rows = 1; const auto rows = reader.next_rows(most_rows);) {
    for (uint32_t i = 0; i < reader.columns().size(); ++i) {
      if (i == keys.size()) keys.push_back({reader.columns()[i].name});
      if (reader.columns()[i].has_text) keys[i].guess.admit_quoted();
      keys[i].guess.admit(reader.cells(i), values);
    }
    if (*rows == 0) continue;
    if (!goes_on()) break;
    most_rows = SIZE_MAX;
  }
  return keys;
}

std::unique_ptr<CellReader> read_json(std::shared_ptr<TextWindow> window,
                                      const std::vector<std::string>& names,
                                      std::span<const TextColumn> wanted, bool allows_others) {
  auto reader = std::make_unique<JsonReader>(
      std::move(window),
      allows_others ? JsonReader::Others::passed_over : JsonReader::Others::refused);
  std::vector<bool> is_wanted(names.size());
  for (const TextColumn& column : wanted) is_wanted.at(column.position) = true;
  for (size_t i = 0; i < names.size(); ++i) reader->add_column(names[i], is_wanted[i]);
  return reader;
}

}  // namespace weft
