#include "dataflow/plan/file_columns.hpp"

#include <algorithm>
#include <unordered_map>

#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "dataflow/function/coercion.hpp"
#include "dataflow/plan/text_types.hpp"

namespace weft::plan {
namespace {

/// Columns by name, in order of first appearance.
class Union {
 public:
  /// Its type is that of a bare NULL at first.
  Field& operator[](const std::string& name) {
    const auto [place, is_new] = places_.try_emplace(fold_case(name), columns.size());
    if (is_new) columns.push_back({name, types::null});
    return columns[place->second];
  }
  bool has(const std::string& name) const { return places_.contains(fold_case(name)); }

  Schema columns;

 private:
  std::unordered_map<std::string, size_t> places_;
};

bool all_convert(const Vector& texts, Type type) {
  return can_cast(texts.type, type) &&
         !first_lost_row(texts, try_cast(texts, type, CastMode::storing));
}

/// The values that folders give to a column, if any do.
std::optional<Vector> values_of_key(std::span<const InputFile> files, const std::string& name) {
  DictionaryBuilder values;
  for (const InputFile& file : files) {
    if (const auto* key = file.key(name); key && key->value) values.add(*key->value);
  }
  if (values.size() == 0) return std::nullopt;
  return entries_of(std::move(values).finish(), types::string);
}

/// An integer must be written as it prints, so that 000001 stays a code, and a date with dashes.
Type type_of_key(const Vector& texts) {
  if (all_convert(texts, types::int64)) {
    const Vector numbers = cast(texts, types::int64, CastMode::storing);
    for (size_t row = 0; row < texts.size; ++row) {
      if (std::to_string(numbers.at<int64_t>(row)) != texts.text(row)) return types::string;
    }
    return types::int64;
  }
  for (size_t row = 0; row < texts.size; ++row) {
    if (texts.text(row).find('-') != 4) return types::string;
  }
  for (const Type type : {types::date, types::timestamp(), types::timestamp(9)}) {
    if (all_convert(texts, type)) return type;
  }
  return types::string;
}

/// Whether every file has it from a folder. One that the user typed yields to the file's own
/// column.
bool is_partition_key(std::span<const InputFile> files, const std::string& name) {
  return std::ranges::all_of(files, [&](const InputFile& file) {
    const InputFile::FolderKey* key = file.key(name);
    return key && !(key->above_pattern && file.position_of(name));
  });
}

/// The columns in the files themselves.
Union own_columns(std::span<const InputFile> files, const Schema& of_text) {
  Union all;
  for (const InputFile& file : files) {
    for (const auto& [name, type] : file.columns) {
      Type& known = all[name].type;
      if (file.is_text()) continue;
      // What cannot be read is refused only by a query that reads it.
      const Type own = type.value_or(types::blob);
      if (known != own) known = common_type(known, own).value_or(types::string);
    }
  }
  for (const auto& [name, type] : of_text) {
    Type& known = all[name].type;
    known = known == types::null ? type : common_type(known, type).value_or(known);
  }
  return all;
}

}  // namespace

FileColumns unite_columns(std::span<InputFile> files, const ColumnChoices& choices,
                          const Cancellation& cancellation) {
  const Schema of_text = infer_text_columns(files, choices, cancellation);
  const Union own = own_columns(files, of_text);
  Union all = choices.has_no_others ? Union{} : own;
  Union keys;
  for (const InputFile& file : files) {
    for (const InputFile::FolderKey& key : file.keys) keys[key.name];
  }
  for (const Field& given : choices.has_no_others ? choices.types : Schema{}) all[given.name];
  FileColumns result;
  for (const Field& key : keys.columns) {
    Field& column = all[key.name];
    const bool partitions = is_partition_key(files, key.name);
    const std::optional<Vector> values = values_of_key(files, key.name);
    if (values &&
        (column.type == types::null || (partitions && !all_convert(*values, column.type))))
      column.type = choices.infers_key_types ? type_of_key(*values) : types::string;
    if (!partitions) continue;
    result.keys.push_back(&column - all.columns.data());
    for (InputFile& file : files) file.hide_column(key.name);
  }
  for (const auto& [name, type] : choices.types) {
    if (!own.has(name) && !keys.has(name)) {
      throw error(ErrorKind::usage, "the files have no column {}", name)
          .with_remedy(suggest(name, field_names(own.columns)));
    }
    all[name].type = type;
  }
  for (Field& column : all.columns) {
    if (column.type == types::null) column.type = types::string;
  }
  if (all.columns.empty()) throw error(ErrorKind::data, "{} has no columns", files.front().path);
  if (all.columns.size() > limits::columns)
    throw error(ErrorKind::resources, "the files pass the limit of {} columns", limits::columns);
  result.columns = std::move(all.columns);
  return result;
}

}  // namespace weft::plan
