#pragma once

#include <memory>
#include <optional>
#include <string>

#include "codecs/chunk_format.hpp"
#include "dataflow/plan/binder.hpp"
#include "dataflow/plan/export_target.hpp"

namespace weft::plan {

/// A COPY TO. Its tasks encode chunks, which reach the planner as the rows of a result do: once
/// each and in order, whatever tasks are run again. Only this object touches the files.
class FileExport {
 public:
  /// May be called again, if the statement is planned again.
  Plan plan(const ast::CopyTo& copy, Binder& binder);
  /// Takes the next piece of the plan's result.
  void write(const Bytes& piece);
  /// Makes the output appear. Returns false instead if a key has proved too long to name a folder:
  /// the next plan then keeps the keys in the files.
  bool finish();

 private:
  void begin_file(std::string folder);

  std::unique_ptr<ChunkFormat> format_;
  std::unique_ptr<ExportTarget> target_;
  std::string file_name_;  ///< In each folder.
  std::string folder_;
  bool has_long_key_ = false;
  bool uses_plain_folders_ = false;
  std::unique_ptr<ChunkFormat::Joiner> file_;
};

}  // namespace weft::plan
