#include "codecs/text_rows.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>
#include <weft/error.hpp>

#include "codecs/format_value.hpp"
#include "codecs/names.hpp"
#include "codecs/nested_text.hpp"
#include "codecs/simd.hpp"

namespace weft {
namespace {

/// The texts of so many values stay in the cache until their lines are put together.
constexpr size_t slice_cells = 16'384;
constexpr size_t least_slice_rows = 256;
/// A shorter text is copied with what follows it, which the next one then overwrites.
constexpr size_t copied_bytes = 32;
static_assert(copied_bytes <= block_padding_bytes);

char* copy_text(char* out, const char* in, size_t size) {
  std::memcpy(out, in, copied_bytes);
  if (size > copied_bytes) [[unlikely]]
    std::memcpy(out, in, size);
  return out + size;
}

template <class Test>
bool has_byte(const Dictionary& texts, Test test) {
  return simd::any<uint8_t>(texts.byte_count(), [in = texts.bytes.get(), test](size_t i) {
    return test(static_cast<uint8_t>(in[i]));
  });
}

/// What `append(out, text)` makes of each text.
template <class Append>
DictionaryPtr rewritten(const Dictionary& texts, const Append& append) {
  DictionaryBuilder result;
  std::string text;
  for (size_t row = 0; row < texts.size; ++row) {
    text.clear();
    append(text, texts[row]);
    result.add(text);
  }
  return std::move(result).finish();
}

}  // namespace

void append_escaped(std::string& out, std::string_view text, std::string_view also) {
  for (const char c : text) {
    if (c == '\n' || c == '\t' || c == '\r') {
      out += c == '\n' ? "\\n" : c == '\t' ? "\\t" : "\\r";
    } else if (static_cast<uint8_t>(c) < ' ' || c == '\x7f') {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      if (std::ranges::find(also, c) != also.end()) out += '\\';
      out += c;
    }
  }
}

void append_json_string(std::string& out, std::string_view text) {
  append_escaped(out += '"', text, "\"\\");
  out += '"';
}

Schema with_distinct_names(Schema schema, bool ignores_case) {
  std::unordered_map<std::string, int> repeats;
  const auto key = [&](const std::string& name) { return ignores_case ? fold_case(name) : name; };
  for (Field& field : schema) {
    const std::string given = field.name;
    while (!repeats.try_emplace(key(field.name)).second)
      field.name = fmt::format("{}_{}", given, ++repeats[key(given)]);
  }
  return schema;
}

bool is_json_string(Type type) {
  return !type.is_number() && type != types::boolean && !type.is(Family::nested);
}

DictionaryPtr json_texts(const Vector& column) {
  if (column.type.is(Family::nested)) return nested_texts(column, NestedStyle::json);
  DictionaryPtr texts = value_texts(column, 'T');
  if (column.type.is(Family::floating) && has_byte(*texts, [](uint8_t c) { return c == 'n'; })) {
    // JSON has no such numbers.
    return rewritten(*texts, [](std::string& out, std::string_view text) {
      out += text == "nan"    ? "\"NaN\""
             : text == "inf"  ? "\"Infinity\""
             : text == "-inf" ? "\"-Infinity\""
                              : text;
    });
  }
  const auto is_special = [](uint8_t c) -> bool {
    return (c < ' ') | (c == 0x7f) | (c == '"') | (c == '\\');
  };
  if (!column.dictionary || !has_byte(*texts, is_special)) return texts;
  return rewritten(
      *texts, [](std::string& out, std::string_view text) { append_escaped(out, text, "\"\\"); });
}

TextRows TextRows::csv(const Schema& schema, char delimiter, std::string null_text) {
  TextRows rows;
  rows.delimiter_ = delimiter;
  rows.null_text_ = std::move(null_text);
  for (const Field& field : schema) {
    const std::string lead(rows.columns_.empty() ? 0 : 1, delimiter);
    rows.columns_.push_back({lead, lead + rows.null_text_});
    rows.header_.append(lead).append((*rows.csv_texts(text_constant(field.name).flat()))[0]);
  }
  rows.header_ += '\n';
  return rows;
}

TextRows TextRows::json(const Schema& schema) {
  TextRows rows;
  rows.is_json_ = true;
  for (const Field& field : with_distinct_names(schema, false)) {
    std::string key = rows.columns_.empty() ? "{" : ",";
    append_json_string(key, field.name);
    const bool is_quoted = is_json_string(field.type);
    rows.columns_.push_back({key + (is_quoted ? ":\"" : ":"), key + ":null", is_quoted});
  }
  return rows;
}

void TextRows::mark_empty_rows(const Schema& schema) {
  const auto marked = std::ranges::find_if(schema, [](const Field& field) {
    return field.type.layout() != Layout::coded && field.type != types::null;
  });
  if (schema.size() == 1 || !null_text_.empty()) return;
  can_mark_ = marked != schema.end();
  empty_row_.assign(schema.size() - 1, delimiter_)
      .insert(can_mark_ ? marked - schema.begin() : 0, "\"\"");
}

DictionaryPtr TextRows::csv_texts(const Vector& column) const {
  DictionaryPtr texts = value_texts(column);
  const auto is_special = [delimiter = static_cast<uint8_t>(delimiter_)](uint8_t c) -> bool {
    return (c == delimiter) | (c == '"') | (c == '\n') | (c == '\r');
  };
  const auto is_like_null = [&](std::string_view text) {
    return text.empty() || text == null_text_;
  };
  bool needs_quotes = has_byte(*texts, is_special);
  if (column.dictionary || !null_text_.empty()) {
    for (size_t row = 0; row < column.size && !needs_quotes; ++row)
      needs_quotes = is_like_null((*texts)[row]) && !column.is_null(row);
  }
  if (!needs_quotes) return texts;
  return rewritten(*texts, [&](std::string& out, std::string_view text) {
    if (!is_like_null(text) && std::ranges::none_of(text, is_special)) {
      out += text;
      return;
    }
    out += '"';
    for (const char c : text) out.append(c == '"' ? 2 : 1, c);
    out += '"';
  });
}

void TextRows::append(const Batch& rows, Buffer<char>& out) const {
  const size_t step = std::max(least_slice_rows, slice_cells / columns_.size());
  for (size_t first = 0; first < rows.rows; first += step)
    append_slice(rows.slice(first, std::min(step, rows.rows - first)), out);
}

void TextRows::append_slice(const Batch& rows, Buffer<char>& out) const {
  struct Cells {
    const char* lead;
    size_t lead_size;
    const uint64_t* offsets;
    const char* bytes;
    const uint8_t* valid;
    size_t row_mask;  ///< 0 for a constant.
    size_t closing_size;
    const std::string* lead_and_null;
  };
  std::string leads;
  for (const Column& column : columns_) leads += column.lead;
  leads.append(copied_bytes, ' ');
  std::vector<DictionaryPtr> texts;
  std::vector<Cells> all;
  size_t most_bytes = 3 * rows.rows;
  for (const char* lead = leads.data(); const Column& column : columns_) {
    const Vector& given = rows.columns.at(all.size());
    const Vector held = given.slice(0, given.held()).flat();
    const Dictionary& own = *texts.emplace_back(is_json_ ? json_texts(held) : csv_texts(held));
    all.push_back({lead, column.lead.size(), own.offsets.get(), own.bytes.get(), given.valid.get(),
                   given.constant ? 0 : SIZE_MAX, column.is_quoted, &column.lead_and_null});
    lead += column.lead.size();
    most_bytes += rows.rows * (column.lead_and_null.size() + 1) +
                  own.byte_count() * (given.constant ? rows.rows : 1);
  }
  const size_t start = out.size();
  out.resize(start + most_bytes);
  char* at = out.data() + start;
  const size_t braces = is_json_;
  const size_t marked_size = empty_row_.size();
  for (size_t row = 0, count = rows.rows; row < count; ++row) {
    char* const line = at;
    for (const Cells& cells : all) {
      const size_t held = row & cells.row_mask;
      if (cells.valid && !cells.valid[held]) {
        at = std::ranges::copy(*cells.lead_and_null, at).out;
        continue;
      }
      const uint64_t from = cells.offsets[held];
      const uint64_t to = cells.offsets[held + 1];
      at = copy_text(copy_text(at, cells.lead, cells.lead_size), cells.bytes + from, to - from);
      *at = '"';
      at += cells.closing_size;
    }
    if (static_cast<size_t>(at - line) + 2 == marked_size) {
      if (!can_mark_) {
        throw Error(ErrorKind::data,
                    "a row is all NULL, and in CSV of only text it would be read as a blank row",
                    "give NULL a spelling, as in (NULL 'NA'), or filter such rows out");
      }
      at = std::ranges::copy(empty_row_, line).out;
    }
    *at = '}';
    at += braces;
    *at++ = '\n';
  }
  out.resize(at - out.data());
}

}  // namespace weft
