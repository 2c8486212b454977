#include "dataflow/plan/file_set.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"

namespace weft::plan {
namespace {

std::string key_of(const InputFile& file, const Field& column) {
  const std::optional<std::string>& text = file.key(column.name)->value;
  if (!text) return std::string(null_key);
  const Vector given = text_constant(*text);
  const Vector value = try_cast(given, column.type, CastMode::storing);
  if (!value.is_null()) return encode_key(value);
  throw error(ErrorKind::data, "{}, in the name of its folder, column {}: {}", file.path,
              column.name, cast_failure(given, 0, column.type).cause());
}

}  // namespace

size_t FileSet::Pick::rows() const {
  size_t count = file->is_text() ? file->guessed_rows() : 0;
  for (const uint32_t group : row_groups) count += file->row_group_rows[group];
  return count;
}

std::shared_ptr<const FileSet> FileSet::of(std::string name, std::vector<InputFile> files,
                                           Schema columns, std::vector<uint32_t> keys) {
  FileSet set{std::make_shared<std::vector<InputFile>>(std::move(files)),
              std::make_shared<Table>(Table{.name = std::move(name),
                                            .columns = std::move(columns),
                                            .scheme = Scheme(keys.size()),
                                            .partitioned_by = std::move(keys)})};
  for (const InputFile& file : *set.files) {
    Pick pick{&file, {}, std::vector<uint32_t>(file.row_group_rows.size())};
    std::iota(pick.row_groups.begin(), pick.row_groups.end(), 0);
    for (const uint32_t key : set.layout->partitioned_by)
      pick.partition.push_back(key_of(file, set.layout->columns[key]));
    if (pick.rows() != 0) set.picked.push_back(std::move(pick));
  }
  return std::make_shared<FileSet>(std::move(set));
}

Grouping FileSet::grouping(const Columns& columns) const {
  std::set<GroupKey> partitions;
  for (const Pick& pick : picked) partitions.insert(pick.partition);
  Grouping grouping{.kind = Grouping::Kind::stored,
                    .scheme = layout->scheme,
                    .listed = {partitions.begin(), partitions.end()}};
  for (const uint32_t key : layout->partitioned_by) {
    const Field& field = layout->columns[key];
    grouping.key_types.push_back(field.type);
    std::vector<uint32_t>& held = grouping.keys.emplace_back();
    if (const auto found = std::ranges::find(columns, field.name, &Column::name);
        found != columns.end())
      held.push_back(found - columns.begin());
  }
  return grouping;
}

}  // namespace weft::plan
