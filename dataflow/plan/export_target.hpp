#pragma once

#include <memory>
#include <string>

#include <arrow/io/type_fwd.h>

#include "dataflow/plan/path_policy.hpp"

namespace weft::plan {

/// The file or the folder that a COPY TO makes. Nobody sees any of it before `publish`, and if it
/// does not get there it leaves nothing.
class ExportTarget {
 public:
  struct Request {
    std::string path;
    bool is_folder = false;
    bool overwrites = false;  ///< A folder that holds anything. A file is always replaced.
  };

  /// Throws `ErrorKind::usage` if it may not be written. `policy` must outlive the result.
  static std::unique_ptr<ExportTarget> open(const Request& request, const PathPolicy& policy);
  virtual ~ExportTarget() = default;

  /// Ends the file before, and begins the one at this path in the folder, or else the only one. The
  /// stream throws `Error`.
  virtual arrow::io::OutputStream& next_file(const std::string& path) = 0;
  virtual void publish() = 0;
};

}  // namespace weft::plan
