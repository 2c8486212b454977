#include "codecs/user_input.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <map>
#include <thread>

#include <arrow/filesystem/filesystem.h>
#include <arrow/io/file.h>
#include <arrow/util/key_value_metadata.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_files.hpp"
#include "codecs/arrow_pool.hpp"
#include "codecs/errors.hpp"
#include "codecs/hash.hpp"
#include "codecs/location.hpp"
#include "codecs/side_by_side.hpp"

namespace weft {
namespace {

constexpr std::string_view s3_scheme = "s3://";

/// Each thread connects to a bucket once.
arrow::fs::FileSystem& bucket_of(const std::string& path) {
  thread_local std::map<std::string, std::shared_ptr<arrow::fs::FileSystem>> buckets;
  const std::string bucket = checked_location(path.substr(0, path.find('/', s3_scheme.size())));
  if (bucket.find('?') != std::string::npos) {
    throw Error(ErrorKind::usage, "the path of a file on S3 takes no options")
        .with_remedy("set AWS_ENDPOINT_URL and AWS_REGION");
  }
  auto& files = buckets[bucket];
  std::string root;
  if (!files) files = required(connect_to_s3(bucket, root), "reach", bucket);
  return *files;
}

UserInput open_on_s3(const UserPath& path) {
  auto opened = bucket_of(path.name).OpenInputFile(path.name.substr(s3_scheme.size()));
  if (is_absent(opened.status())) throw error(ErrorKind::data, "there is no file {}", path.name);
  const auto file = required(std::move(opened), "read", path.name);
  const auto tag = required(file->ReadMetadata(), "read", path.name)->Get("ETag");
  return {path, file, static_cast<size_t>(required(file->GetSize(), "read", path.name)),
          hash_text(required(tag, "read", path.name))};
}

}  // namespace

bool is_on_s3(std::string_view path) { return path.starts_with(s3_scheme); }

UserInput UserInput::open(const UserPath& path) {
  if (is_on_s3(path.name)) return open_on_s3(path);
  const File opened = path.open(O_RDONLY | O_NONBLOCK);
  struct stat status{};
  // A file is opened once to plan and once to read, which a pipe would not survive.
  if (fstat(opened.descriptor(), &status) != 0 || !S_ISREG(status.st_mode))
    throw error(ErrorKind::data, "{} is not a regular file", path.name);
  const int descriptor = fcntl(opened.descriptor(), F_DUPFD_CLOEXEC, 0);  // For Arrow to own.
  if (descriptor < 0) throw system_failure("open", path.name);
  return {path, checked(arrow::io::ReadableFile::Open(descriptor, arrow_pool())),
          static_cast<size_t>(status.st_size), opened.version()};
}

void UserInput::require_unchanged(bool is_as_expected) const {
  if (is_as_expected) return;
  throw error(ErrorKind::data, "{} has changed since the statement began", path.name)
      .with_remedy("run the statement again");
}

const std::string& this_host() {
  static const std::string name = [] {
    utsname system{};
    uname(&system);
    return std::string(system.nodename);
  }();
  return name;
}

std::vector<std::string> objects_at(const std::string& path) {
  arrow::fs::FileSystem& bucket = bucket_of(path);
  arrow::fs::FileSelector selector;
  selector.base_dir = path.substr(s3_scheme.size());
  selector.allow_not_found = selector.recursive = true;
  if (!path.ends_with('/') &&
      required(bucket.GetFileInfo(selector.base_dir), "read", path).IsFile())
    return {path};
  std::vector<std::string> paths;
  for (const auto& entry : required(bucket.GetFileInfo(selector), "list", path)) {
    if (entry.IsFile()) paths.push_back(std::string(s3_scheme) + entry.path());
  }
  return paths;
}

void for_each_file(size_t count, bool on_s3, const std::function<void(size_t)>& work) {
  constexpr size_t most_threads = 16;
  const size_t threads =
      on_s3 ? count / 4 : std::min<size_t>(count / 64, std::thread::hardware_concurrency());
  side_by_side(count, work, std::clamp<size_t>(threads, 1, most_threads));
}

}  // namespace weft
