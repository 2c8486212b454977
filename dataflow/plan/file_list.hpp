#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codecs/cancellation.hpp"
#include "codecs/input_file.hpp"
#include "dataflow/plan/path_policy.hpp"

namespace weft::plan {

struct FileOptions {
  using Format = FileFormat;

  Format format = Format::detect;
  TextOptions csv;
  bool reads_folder_keys = true;
};

/// The files of a path, a folder or a glob, in order of name. In a folder, names that start with a
/// dot or an underscore are passed over. `expected` are the column names that help to find a CSV
/// header, and that JSON is taken to have. Throws `ErrorKind::data` if there is no file, or one
/// cannot be read.
std::vector<InputFile> list_files(const std::string& pattern, const PathPolicy& policy,
                                  const FileOptions& options, std::span<const std::string> expected,
                                  const Cancellation& cancellation);

}  // namespace weft::plan
