#include "dataflow/plan/file_slice.hpp"

#include <numeric>

#include "codecs/wire_text_options.hpp"

namespace weft::plan {
namespace {

/// Row groups are read together until they reach this.
constexpr size_t slice_rows = 500'000;

void describe_text(wire::FileSlice::Builder out, const InputFile& file, ByteRange piece) {
  write_text_options(out.initOptions(), file.csv.options);
  out.setBegin(piece.begin);
  out.setEnd(piece.end);
  if (file.format == FileFormat::json) {
    auto keys = out.initJson().initNames(file.columns.size());
    for (size_t i = 0; i < file.columns.size(); ++i) keys.set(i, as_text(file.columns[i].name));
    out.getJson().setAllowsOtherKeys(file.allows_other_keys);
    return;
  }
  auto csv = out.initCsv();
  csv.setColumnCount(file.csv.column_count);
  csv.setNamedCount(file.csv.named_count);
  csv.setPadded(file.csv.padded);
}

}  // namespace

std::vector<FilePart> slices_of(const InputFile& file, const Schema& columns,
                                std::span<const uint32_t> row_groups) {
  const std::vector<std::optional<uint32_t>> positions = file.positions_of(columns);
  std::vector<FilePart> parts;
  const auto add = [&](size_t rows, const auto& describe_stretch) {
    parts.push_back({rows, Message<wire::FileSlice>::build([&](wire::FileSlice::Builder out) {
                       out.setPath(as_text(file.user_path().encoded()));
                       out.setSize(file.size);
                       out.setVersion(file.version);
                       out.setHost(as_text(this_host()));
                       auto list = out.initColumns(columns.size());
                       for (size_t i = 0; i < columns.size(); ++i) {
                         if (const auto position = positions[i]) {
                           file.check_type(*position, columns[i]);
                           list[i].setPosition(*position);
                         } else if (const auto* key = file.key(columns[i].name);
                                    key && key->value) {
                           list[i].setFolderKey(as_text(*key->value));
                         }
                       }
                       describe_stretch(out);
                     })});
  };
  for (size_t i = 0; file.is_text() && i < file.pieces.size(); ++i) {
    add(file.guessed_rows() / file.pieces.size(),
        [&](wire::FileSlice::Builder out) { describe_text(out, file, file.pieces[i]); });
  }
  for (auto next = row_groups.begin(); next != row_groups.end();) {
    const uint32_t first = *next;
    uint32_t count = 0;
    size_t rows = 0;
    for (; next != row_groups.end() && *next == first + count && rows < slice_rows; ++count)
      rows += file.row_group_rows[*next++];
    if (rows == 0) continue;
    add(rows, [&](wire::FileSlice::Builder out) {
      auto stretch = file.format == FileFormat::parquet ? out.initParquet() : out.initArrow();
      stretch.setFirst(first);
      stretch.setCount(count);
    });
  }
  return parts;
}

std::vector<FilePart> slices_of(const InputFile& file, const Schema& columns) {
  std::vector<uint32_t> all(file.row_group_rows.size());
  std::iota(all.begin(), all.end(), 0);
  return slices_of(file, columns, all);
}

}  // namespace weft::plan
