#pragma once

#include <memory>
#include <string>
#include <vector>

#include <weft/error.hpp>

#include "codecs/file_reader.hpp"

namespace weft {

/// Converts the rows of a user's file as a write does: no digit is lost.
class ConvertingReader {
 public:
  struct Column {
    Field field;
    /// The value that the name of a folder gives to every row. If there is none, the column is the
    /// next of those that the file's reader gives.
    std::optional<Vector> folder_key;
  };

  /// `name` is what errors call the file.
  ConvertingReader(std::unique_ptr<FileReader> file, std::string name, std::vector<Column> columns)
      : file_(std::move(file)), name_(std::move(name)), columns_(std::move(columns)) {}

  /// As `FileReader::next`. A value that does not convert is a fault too, named by place and
  /// column.
  std::optional<Batch> next();

 private:
  std::unique_ptr<FileReader> file_;
  std::string name_;
  std::vector<Column> columns_;
  std::optional<Error> fault_;
};

}  // namespace weft
