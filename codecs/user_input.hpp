#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <arrow/io/type_fwd.h>

#include "codecs/user_path.hpp"

/// The bytes of users' files, whether they are local or on S3.
namespace weft {

/// Whether it is `s3://BUCKET/KEY`, with the key as it is and not escaped.
bool is_on_s3(std::string_view path);

/// An open file. Its reads allocate from `arrow_pool`.
struct UserInput {
  /// Throws `ErrorKind::data` if it is absent or no regular file.
  static UserInput open(const UserPath& path);

  /// Throws `ErrorKind::data`, saying that the file has changed, unless it `is_as_expected`.
  void require_unchanged(bool is_as_expected) const;

  UserPath path;
  std::shared_ptr<arrow::io::RandomAccessFile> file;
  size_t size = 0;
  uint64_t version = 0;  ///< Changes whenever the file is written or replaced.
};

/// The versions of a local file can be compared only on one host.
const std::string& this_host();

/// The paths of the objects at any depth in a folder on S3, or of the one that `path` names.
std::vector<std::string> objects_at(const std::string& path);

/// Calls `work` with each number below `count`, several at a time, so that the waits for many files
/// overlap. Throws the failure of the least number.
void for_each_file(size_t count, bool on_s3, const std::function<void(size_t)>& work);

}  // namespace weft
