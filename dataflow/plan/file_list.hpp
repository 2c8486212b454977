#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codecs/input_file.hpp"
#include "dataflow/exec/cancellation.hpp"
#include "dataflow/plan/path_policy.hpp"

namespace weft::plan {

struct FileOptions {
  using Format = FileFormat;

  Format format = Format::detect;
  CsvOptions csv;
};

/// What a `ReadFiles` node reads.
struct FileSet : std::vector<InputFile> {};

/// The files of a path, a folder or a glob, in order of name. In a folder, names that start with a
/// dot or an underscore are passed over. `expected` are the column names that help to find a CSV
/// header, and that JSON is taken to have. Throws `ErrorKind::data` if there is no file, or one
/// cannot be read.
std::vector<InputFile> list_files(const std::string& pattern, const PathPolicy& policy,
                                  const FileOptions& options, std::span<const std::string> expected,
                                  const Cancellation& cancellation);

/// The columns of the first file, in types that hold the values of all. It reads text files whole.
/// Each JSON file is given the keys of them all as its columns.
Schema infer_columns(std::span<InputFile> files, const Cancellation& cancellation);

}  // namespace weft::plan
