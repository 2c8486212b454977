#include "codecs/nested_text.hpp"

#include <cctype>

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/format_value.hpp"
#include "codecs/names.hpp"
#include "codecs/nested_values.hpp"
#include "codecs/text_rows.hpp"

namespace weft {
namespace {

using Array = std::shared_ptr<arrow::ArrayData>;
using Id = arrow::Type;

void append_sql_quoted(std::string& out, std::string_view text) {
  out += '\'';
  for (const char c : text) {
    if (c == '\'' || c == '\\') out += '\\';
    out += c;
  }
  out += '\'';
}

bool needs_sql_quotes(std::string_view text) {
  const auto is_space = [](char c) { return std::isspace(static_cast<uint8_t>(c)) != 0; };
  return text.empty() || is_space(text.front()) || is_space(text.back()) ||
         same_name(text, "null") || text.find_first_of("\"'(),:=[]{}") != std::string_view::npos;
}

/// Prints the values of one part of an array from `unpack_nested`, which has no offsets.
class Printer {
 public:
  Printer(Array array, NestedStyle style, bool is_key = false)
      : array_(std::move(array)), is_json_(style == NestedStyle::json) {
    const Id::type id = array_->type->id();
    if (arrow::is_nested(id)) {
      // JSON has only text for a key.
      quotes_ = is_key && is_json_;
      is_json_ = is_json_ && !is_key;
      const Array& parent = id == Id::MAP ? array_->child_data[0] : array_;
      for (const Array& child : parent->child_data)
        children_.emplace_back(child, is_json_ ? style : NestedStyle::sql,
                               id == Id::MAP && children_.empty());
    } else if (array_->length != 0) {
      const Vector values = from_arrow(array_).flat();
      texts_ = is_json_ ? json_texts(values) : value_texts(values);
      quotes_ = is_json_ && (is_key || is_json_string(values.type));
    }
  }

  void append(std::string& out, int64_t row) const {
    if (array_->IsNull(row)) {
      out += is_json_ ? "null" : "NULL";
    } else if (texts_) {
      append_leaf(out, (*texts_)[row]);
    } else if (quotes_) {
      std::string text;
      append_parts(text, row);
      append_json_string(out, text);
    } else {
      append_parts(out, row);
    }
  }

 private:
  void append_leaf(std::string& out, std::string_view text) const {
    if (!is_json_ && needs_sql_quotes(text)) return append_sql_quoted(out, text);
    const bool quotes = quotes_ && !text.starts_with('"');  // As "NaN" does.
    out.append(quotes ? 1 : 0, '"').append(text).append(quotes ? 1 : 0, '"');
  }

  void append_parts(std::string& out, int64_t row) const {
    const Id::type id = array_->type->id();
    const bool is_list = id != Id::STRUCT && id != Id::MAP;
    const auto [first, end] = parts_of(row);
    out += is_list ? '[' : '{';
    for (int64_t part = first; part < end; ++part) {
      if (part != first) out += is_json_ ? "," : ", ";
      if (id == Id::STRUCT) {
        const std::string& name = array_->type->field(static_cast<int>(part))->name();
        (is_json_ ? append_json_string : append_sql_quoted)(out, name);
        children_[part].append(out += is_json_ ? ":" : ": ", row);
      } else {
        children_[0].append(out, part);
        if (id == Id::MAP) children_[1].append(out += is_json_ ? ':' : '=', part);
      }
    }
    out += is_list ? ']' : '}';
  }

  /// A range of the fields of a struct, or else of the rows of the children.
  std::pair<int64_t, int64_t> parts_of(int64_t row) const {
    if (array_->type->id() == Id::STRUCT) return {0, children_.size()};
    if (array_->type->id() != Id::FIXED_SIZE_LIST)
      return {array_->GetValues<int32_t>(1)[row], array_->GetValues<int32_t>(1)[row + 1]};
    const int64_t size = static_cast<const arrow::FixedSizeListType&>(*array_->type).list_size();
    return {row * size, (row + 1) * size};
  }

  Array array_;
  bool is_json_;
  bool quotes_ = false;
  DictionaryPtr texts_;
  std::vector<Printer> children_;
};

}  // namespace

DictionaryPtr nested_texts(const Vector& vector, NestedStyle style) {
  const Printer printer(unpack_nested(vector), style);
  DictionaryBuilder texts;
  std::string text;
  for (size_t row = 0; row < vector.size; ++row) {
    text.clear();
    printer.append(text, static_cast<int64_t>(row));
    texts.add(text);
  }
  return std::move(texts).finish();
}

}  // namespace weft
