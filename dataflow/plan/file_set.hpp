#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codecs/input_file.hpp"
#include "dataflow/plan/node.hpp"
#include "dataflow/plan/shape.hpp"

namespace weft::plan {

/// What a `ReadFiles` node reads. The node's columns are found in each file by name.
struct FileSet {
  struct Pick {
    const InputFile* file;
    GroupKey partition;
    /// Ascending. A text file has none, and is read whole.
    std::vector<uint32_t> row_groups;

    /// A guess, unless it is Parquet.
    size_t rows() const;
  };

  /// All of the files. The folders of `keys`, which are among `columns`, are the partitions.
  static std::shared_ptr<const FileSet> of(std::string name, std::vector<InputFile> files,
                                           Schema columns, std::vector<uint32_t> keys = {});

  /// The partitions of the picks as groups. The positions of their keys are among `columns`.
  Grouping grouping(const Columns& columns) const;

  std::shared_ptr<const std::vector<InputFile>> files;
  /// The name, columns and scheme of a table that would be partitioned alike.
  std::shared_ptr<const Table> layout;
  /// What pruning leaves, in order of name. A file may stay though none of its row groups can
  /// match.
  std::vector<Pick> picked;
};

/// Narrows what is read by the names of folders and by Parquet's statistics, and returns the
/// conditions that the rows must still be tested for.
Exprs prune_files(ReadFiles& read, const Columns& columns, const Exprs& conditions);

}  // namespace weft::plan
