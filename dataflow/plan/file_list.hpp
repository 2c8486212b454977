#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codecs/csv_file.hpp"
#include "codecs/parquet_file.hpp"
#include "dataflow/exec/cancellation.hpp"

namespace weft::plan {

struct FileOptions {
  enum class Format : uint8_t { detect, csv, parquet };

  Format format = Format::detect;
  CsvOptions csv;
};

/// One of a user's files, as its header or footer and its path describe it.
struct InputFile {
  /// From a Hive folder such as `day=2026-01-02`.
  struct FolderKey {
    std::string name;
    std::optional<std::string> value;
    bool above_pattern = false;  ///< It is in the part of the path that the user typed.
  };

  std::string path;
  std::optional<CsvDialect> csv;
  /// The columns of a CSV file are all STRING.
  std::vector<ParquetOutline::Column> columns;
  std::vector<size_t> row_group_rows;
  std::vector<FolderKey> keys;

  std::optional<uint32_t> position_of(std::string_view name) const;
  const FolderKey* key(std::string_view name) const;
};

/// The files of a path, a folder or a glob, in order of name. In a folder, names that start with a
/// dot or an underscore are passed over. `expected` are the column names that help to find a CSV
/// header. Throws `ErrorKind::data` if there is no file, or one cannot be read.
std::vector<InputFile> list_files(const std::string& pattern, const FileOptions& options,
                                  std::span<const std::string> expected,
                                  const Cancellation& cancellation);

/// Throws `ErrorKind::data` unless each file has each column, in a type that converts, and, unless
/// it `allows_others`, no more.
void check_columns(std::span<const InputFile> files, const Schema& wanted, bool allows_others);

/// The columns of the first file, in types that hold the values of all. It reads CSV files whole.
Schema infer_columns(std::span<const InputFile> files, const Cancellation& cancellation);

}  // namespace weft::plan
