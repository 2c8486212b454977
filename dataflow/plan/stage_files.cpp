#include <fmt/format.h>

#include "codecs/hash.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/file_set.hpp"
#include "dataflow/plan/file_slice.hpp"
#include "dataflow/plan/stage_reads.hpp"
#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

std::string described(const ReadFiles& read, const Columns& columns) {
  const FileSet& set = *read.files;
  size_t files = 0;
  size_t row_groups = 0;
  size_t all_row_groups = 0;
  for (const FileSet::Pick& pick : set.picked) {
    files += pick.rows() != 0;
    row_groups += pick.row_groups.size();
  }
  for (const InputFile& file : *set.files) all_row_groups += file.row_group_rows.size();
  return fmt::format(
      "read {}: {} of {}{}; reads {}", read.pattern, files, counted(set.files->size(), "file"),
      all_row_groups == 0
          ? ""
          : fmt::format(", {} of {}", row_groups, counted(all_row_groups, "row group")),
      columns.empty() ? "no column" : describe(column_refs(columns)));
}

}  // namespace

Fragment Stager::lower(const Node& node, const ReadFiles& read, Setting setting) {
  const FileSet& set = *read.files;
  const Scheme& scheme = set.layout->scheme;
  const Schema columns = schema_of(node.columns);
  Fragment result{.inputs = {{}}, .rows = 0};
  result.add(0, node.columns, {}, [&](wire::Operator::Builder out) {
    auto list = out.initReadFiles(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) list.set(i, as_text(columns[i].name));
  });
  std::vector<StageInput::Part>& parts = result.inputs[0].parts;
  for (const FileSet::Pick& pick : set.picked) {
    for (const auto& [rows, slice] : slices_of(*pick.file, columns, pick.row_groups)) {
      parts.push_back({.group = pick.partition,
                       .rows = rows,
                       .file = slice.bytes(),
                       .lineage = hash_bytes(slice.bytes().span())});
      result.rows += static_cast<double>(rows);
    }
    // Only Parquet says that it has rows.
    result.drops_rows = result.drops_rows || pick.file->format != FileFormat::parquet;
  }
  note(result, [&] { return described(read, node.columns); });
  result.is_row_local = result.splits_by_rows = true;
  if (scheme.empty() && !setting.by_partition) {
    divide_into_parts(result, "part of a file");
    return result;
  }
  result.grouping = set.grouping(node.columns);
  if (explains_) result.grouping.labels = labels_of(*set.layout);
  result.grouping.description =
      scheme.empty() ? "the files as one piece" : "the folders " + describe(scheme);
  for (const std::vector<uint32_t>& held : result.grouping.keys)
    result.fixed.insert(result.fixed.end(), held.begin(), held.end());
  return result;
}

}  // namespace weft::plan
