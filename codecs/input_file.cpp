#include "codecs/input_file.hpp"

#include <algorithm>
#include <unordered_map>

#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/json_file.hpp"
#include "codecs/names.hpp"

namespace weft {

void InputFile::set_text_columns(std::span<const std::string> names) {
  columns.clear();
  for (const std::string& name : names) columns.push_back({name, types::string});
}

std::optional<uint32_t> InputFile::position_of(std::string_view name) const {
  if (const FolderKey* folder = key(name); folder && folder->hides_column) return std::nullopt;
  std::optional<uint32_t> found;
  for (uint32_t i = 0; i < columns.size(); ++i) {
    if (!same_name(columns[i].name, name)) continue;
    if (found) throw error(ErrorKind::data, "{} has two columns named {}", path, name);
    found = i;
  }
  return found;
}

std::vector<std::optional<uint32_t>> InputFile::positions_of(const Schema& wanted) const {
  std::unordered_multimap<std::string, uint32_t> places;
  for (uint32_t i = 0; i < columns.size(); ++i) places.emplace(fold_case(columns[i].name), i);
  std::vector<std::optional<uint32_t>> positions;
  for (const Field& field : wanted) {
    const std::string name = fold_case(field.name);
    const size_t count = places.count(name);
    positions.push_back(count == 0               ? std::nullopt
                        : count > 1 || key(name) ? position_of(field.name)
                                                 : places.find(name)->second);
  }
  return positions;
}

void InputFile::hide_column(std::string_view name) {
  for (FolderKey& key : keys) key.hides_column = key.hides_column || same_name(key.name, name);
}

void InputFile::check_type(uint32_t position, const Field& wanted) const {
  const std::optional<Type>& type = columns[position].type;
  if (!type) {
    throw error(ErrorKind::data, "column {} of {} is of a type that Weft cannot read", wanted.name,
                path)
        .with_remedy("list the other columns");
  }
  if (can_cast(*type, wanted.type)) return;
  throw error(ErrorKind::data, "column {} of {} is {}, which does not convert to {}", wanted.name,
              path, type->name(), wanted.type.name());
}

size_t InputFile::guessed_rows() const {
  constexpr size_t row_bytes = 40;
  return size / row_bytes + 1;
}

const InputFile::FolderKey* InputFile::key(std::string_view name) const {
  const auto found =
      std::ranges::find_if(keys, [&](const FolderKey& key) { return same_name(key.name, name); });
  return found == keys.end() ? nullptr : &*found;
}

std::vector<std::string> InputFile::names() const {
  std::vector<std::string> all;
  for (const auto& column : columns) all.push_back(column.name);
  for (const FolderKey& key : keys) {
    if (!position_of(key.name)) all.push_back(key.name);
  }
  return all;
}

std::unique_ptr<FileReader> InputFile::read_text(std::shared_ptr<TextWindow> window,
                                                 std::vector<TextColumn> wanted) const {
  std::vector<std::string> keys;
  for (const auto& column : columns) keys.push_back(column.name);
  auto cells = format == FileFormat::csv
                   ? read_csv(std::move(window), csv)
                   : read_json(std::move(window), keys, wanted, allows_other_keys);
  return convert_cells(std::move(cells), path, std::move(wanted), csv.options.notation);
}

void check_columns(std::span<InputFile> files, const Schema& wanted, bool allows_others) {
  for (InputFile& file : files) {
    file.allows_other_keys = allows_others;
    for (const Field& field : wanted) {
      const auto position = file.position_of(field.name);
      if (!position && !file.key(field.name)) {
        const auto is_named = [&](const Field& other) {
          return file.position_of(other.name).has_value();
        };
        throw error(ErrorKind::data, "{} has no column {}", file.path, field.name)
            .with_remedy(suggest(field.name, file.names()) +
                         (file.format == FileFormat::csv && std::ranges::none_of(wanted, is_named)
                              ? "\n  if there is no header, add (HEADER false)"
                              : ""));
      }
      if (position) file.check_type(*position, field);
    }
    for (const std::string& name : allows_others ? std::vector<std::string>{} : file.names()) {
      if (find_field(wanted, name) || (!file.position_of(name) && file.key(name)->above_pattern))
        continue;
      throw error(ErrorKind::data, "{} has an extra column {}", file.path,
                  name.empty() ? "with no name" : name)
          .with_remedy("list the columns to load, as in COPY t (a, b) FROM ...");
    }
  }
}

}  // namespace weft
