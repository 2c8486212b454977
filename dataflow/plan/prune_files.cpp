#include <algorithm>

#include "dataflow/function/coercion.hpp"
#include "dataflow/plan/domain.hpp"
#include "dataflow/plan/file_set.hpp"
#include "dataflow/plan/optimiser.hpp"

namespace weft::plan {
namespace {

/// Whether each value of `stored` is still the same key as a `wanted`.
bool keeps_keys(std::optional<Type> stored, Type wanted) {
  return stored && stored->family() == wanted.family() &&
         (*stored == wanted || wanted.is(Family::text) ||
          exact_common_type(*stored, wanted) == wanted);
}

/// `tested` are the columns that the tests read.
void pick_row_groups(FileSet::Pick& pick, const Columns& tested,
                     std::span<const DomainTest> tests) {
  const InputFile& file = *pick.file;
  std::vector<uint32_t> positions;
  Positions places;
  ColumnSet absent;
  for (const Column& column : tested) {
    const auto position = file.position_of(column.name);
    if (!position && !file.key(column.name)) absent.insert(column.id);
    if (!position || file.format != FileFormat::parquet ||
        !keeps_keys(file.columns[*position].type, column.type))
      continue;
    places[column.id] = positions.size();
    positions.push_back(*position);
  }
  std::vector<std::vector<ColumnBounds>> bounds;
  if (!positions.empty()) {
    const UserInput input = UserInput::open(file.user_path());
    input.require_unchanged(input.version == file.version);
    bounds = parquet_bounds(input, positions);
  }
  std::erase_if(pick.row_groups, [&](uint32_t group) {
    const auto domain_of = [&](ColumnId id) -> std::optional<Domain> {
      if (absent.contains(id)) return Domain{null_key, null_key};
      if (!places.contains(id)) return std::nullopt;
      const ColumnBounds& known = bounds.at(group)[places.at(id)];
      return Domain{known.least, known.greatest, false, known.may_be_null};
    };
    return !std::ranges::all_of(tests,
                                [&](const DomainTest& test) { return test.may_pass(domain_of); });
  });
}

}  // namespace

Exprs prune_files(ReadFiles& read, const Columns& columns, const Exprs& conditions) {
  if (conditions.empty()) return {};
  const auto set = std::make_shared<FileSet>(*read.files);
  Positions positions;
  for (uint32_t i = 0; i < columns.size(); ++i) positions[columns[i].id] = i;
  Grouping grouping = set->grouping(columns);
  Exprs undecided = prune_groups(grouping, positions, conditions);
  std::erase_if(set->picked, [&](const FileSet::Pick& pick) {
    return !std::ranges::binary_search(grouping.listed, pick.partition);
  });

  std::vector<DomainTest> tests;
  ColumnSet ids;
  for (const ExprPtr& condition : undecided) tests.emplace_back(*condition).collect_columns(ids);
  Columns tested;
  std::ranges::copy_if(columns, std::back_inserter(tested),
                       [&](const Column& column) { return ids.contains(column.id); });
  if (!tested.empty() && !set->picked.empty()) {
    for_each_file(set->picked.size(), is_on_s3(set->picked[0].file->path),
                  [&](size_t i) { pick_row_groups(set->picked[i], tested, tests); });
  }
  read.files = set;
  return undecided;
}

}  // namespace weft::plan
