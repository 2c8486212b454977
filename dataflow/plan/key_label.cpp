#include "dataflow/plan/key_label.hpp"

#include <fmt/ranges.h>

#include "codecs/cut_short.hpp"
#include "codecs/format_value.hpp"

namespace weft::plan {
namespace {

std::string equality(const std::string& column, const Vector& values, size_t row) {
  return column + (values.is_null(row) ? " IS NULL" : " = " + value_literal(values, row));
}

std::string membership(const std::string& column, const Level& level, int32_t entry) {
  constexpr size_t shown = 4;
  std::vector<size_t> rows;
  for (size_t row = 0; row < level.entries.size() && rows.size() <= shown; ++row) {
    if (level.entries[row] == entry) rows.push_back(row);
  }
  if (rows.size() == 1) return equality(column, level.values, rows[0]);
  std::vector<std::string> items;
  items.reserve(rows.size());
  for (const size_t row : rows)
    items.push_back(items.size() == shown ? "..." : value_literal(level.values, row));
  return fmt::format("{} IN ({})", column, fmt::join(items, ", "));
}

std::string level_text(const KeyLabel& label, std::string_view key) {
  constexpr size_t longest_column_bytes = 80;
  const std::string column = cut_short(label.column, longest_column_bytes);
  const Level& level = label.level;
  if (key == unmatched_key) return column + " unmatched";
  if (level.kind == Level::Kind::value) {
    // Aligned tables may differ in the width of their keys, and the label is of one of them.
    const Type type = label.type.is(Family::integer) ? types::int64 : label.type;
    return equality(column, decode_key(key, type), 0);
  }
  const Vector place = decode_key(key, types::int32);
  if (place.is_null()) return equality(column, place, 0);
  const auto bucket = place.at<int32_t>();
  if (level.kind == Level::Kind::hash)
    return fmt::format("{} in bucket {} of {}", column, bucket, level.describe());
  if (level.kind == Level::Kind::list) return membership(column, level, bucket);
  return fmt::format("{} <= {} < {}", value_literal(level.values, bucket), column,
                     value_literal(level.values, bucket + 1));
}

}  // namespace

KeyLabels labels_of(const Table& table) {
  KeyLabels labels;
  for (size_t level = 0; level < table.scheme.size(); ++level) {
    const Field& column = table.columns[table.partitioned_by[level]];
    labels.push_back({column.name, table.scheme[level], column.type});
  }
  return labels;
}

std::string key_text(const KeyLabels& labels, const GroupKey& key) {
  if (labels.size() != key.size()) return "";
  std::string text;
  for (size_t level = 0; level < key.size(); ++level)
    text += (level == 0 ? "" : ", ") + level_text(labels[level], key[level]);
  return text;
}

}  // namespace weft::plan
