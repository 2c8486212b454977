#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/filesystem/type_fwd.h>
#include <arrow/result.h>

/// Arrow's file systems, and their failures.
namespace weft {

bool is_absent(const arrow::Status& status);

/// Throws "cannot <action> <name>", as `ErrorKind::usage` if access was refused and
/// `ErrorKind::unavailable` otherwise.
void require(const arrow::Status& status, std::string_view action, std::string_view name);

template <class T>
T required(arrow::Result<T> result, std::string_view action, std::string_view name) {
  require(result.status(), action, name);
  return std::move(result).ValueUnsafe();
}

/// Uses the credentials of the standard AWS environment. `root` gets the path that `uri` names.
arrow::Result<std::shared_ptr<arrow::fs::FileSystem>> connect_to_s3(const std::string& uri,
                                                                    std::string& root);

}  // namespace weft
