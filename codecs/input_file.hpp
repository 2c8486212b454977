#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codecs/csv_file.hpp"
#include "codecs/parquet_file.hpp"

namespace weft {

/// One of a user's files, as its header or footer and its path describe it.
struct InputFile {
  /// From a Hive folder such as `day=2026-01-02`.
  struct FolderKey {
    std::string name;
    std::optional<std::string> value;
    bool above_pattern = false;  ///< It is in the part of the path that the user typed.
    bool hides_column = false;   ///< It stands for the file's own column of that name.
  };

  std::string path;
  std::string resolved;  ///< As in `UserPath`.
  size_t size = 0;
  uint64_t version = 0;  ///< As in `UserInput`.
  FileFormat format = FileFormat::csv;
  CsvDialect csv;                     ///< JSON has only its options.
  std::vector<ByteRange> pieces{{}};  ///< Of a text file, to be read side by side.
  /// Those of a text file are all STRING. JSON has no header, so it has the ones that are expected.
  std::vector<FileOutline::Column> columns;
  bool allows_other_keys = false;  ///< In its JSON objects.
  std::vector<size_t> row_group_rows;
  std::vector<FolderKey> keys;

  UserPath user_path() const { return {path, resolved}; }
  bool is_text() const { return format != FileFormat::parquet && format != FileFormat::arrow; }
  /// Of a text file. It is never 0.
  size_t guessed_rows() const;
  void set_text_columns(std::span<const std::string> names);

  std::optional<uint32_t> position_of(std::string_view name) const;
  /// The same for many columns, in less time.
  std::vector<std::optional<uint32_t>> positions_of(const Schema& wanted) const;
  /// Lets the folder key of that name stand for it.
  void hide_column(std::string_view name);
  /// Throws `ErrorKind::data` unless that column converts to `wanted`.
  void check_type(uint32_t position, const Field& wanted) const;
  const FolderKey* key(std::string_view name) const;
  /// Of its columns, and then of its other folder keys.
  std::vector<std::string> names() const;

  /// Reads columns of a text file, from a window on it.
  std::unique_ptr<FileReader> read_text(std::shared_ptr<TextWindow> window,
                                        std::vector<TextColumn> wanted) const;
};

/// Throws `ErrorKind::data` unless each file has each column, in a type that converts, and, unless
/// it `allows_others`, no more. The keys of JSON show only as it is read, so such a file keeps the
/// rule for its reader.
void check_columns(std::span<InputFile> files, const Schema& wanted, bool allows_others);

}  // namespace weft
