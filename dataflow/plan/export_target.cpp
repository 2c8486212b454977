#include "dataflow/plan/export_target.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "codecs/callback_stream.hpp"
#include "codecs/errors.hpp"
#include "codecs/file_system.hpp"
#include "codecs/hash.hpp"
#include "codecs/location.hpp"

namespace weft::plan {
namespace {

namespace fs = std::filesystem;

/// Up to so many files are synced one by one, and any more with their whole file system.
constexpr size_t most_synced_files = 64;
constexpr size_t sync_step_bytes = size_t{8} << 20;

/// A path to an open folder, which no link that appears later can lead elsewhere.
fs::path path_of(const File& folder) {
  return fmt::format("/proc/self/fd/{}", folder.descriptor());
}

/// Written in a hidden folder beside its place, and then renamed. That folder is named after the
/// target and is locked, so the next export there clears what a killed one has left.
class LocalTarget final : public ExportTarget {
 public:
  LocalTarget(Request request, const fs::path& place, const PathPolicy& policy)
      : request_(std::move(request)),
        policy_(policy),
        parent_path_(policy.admit(place.parent_path())),
        parent_(open_parent()),
        name_(place.filename()),
        place_(path_of(parent_) / name_),
        staging_path_(path_of(parent_) / fmt::format(".weft-partial-{:016x}", hash_text(name_))),
        staging_(claim_staging()),
        // A name of its own, since on NFS the lock holds only within a host.
        fresh_(path_of(staging_) / std::to_string(std::random_device()())) {}
  LocalTarget(const LocalTarget&) = delete;
  LocalTarget& operator=(const LocalTarget&) = delete;

  ~LocalTarget() override {
    file_.reset();
    std::error_code left;
    fs::remove_all(staging_path_, left);
  }

  /// Apart from the constructor, so that a failure is tidied up after.
  void prepare() {
    check_place();
    for (const auto& entry : fs::directory_iterator(path_of(staging_))) fs::remove_all(entry);
    if (request_.is_folder) require(mkdir(fresh_.c_str(), 0777));
  }

  arrow::io::OutputStream& next_file(const std::string& path) override {
    end_file();
    fs::path place = fresh_;
    for (const fs::path& part : fs::path(path)) {
      if (mkdir(place.c_str(), 0777) != 0 && errno != EEXIST) require(-1);
      place /= part;
    }
    file_.emplace(require(::open(place.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)),
                  path.empty() ? request_.path : (fs::path(request_.path) / path).string());
    ++file_count_;
    return stream_.emplace([this](std::span<const uint8_t> bytes) {
      file_->write(bytes);
      unsynced_bytes_ += bytes.size();
      if (unsynced_bytes_ < sync_step_bytes) return;
      file_->start_sync();
      unsynced_bytes_ = 0;
    });
  }

  void publish() override {
    end_file();
    if (file_count_ > most_synced_files) require(syncfs(staging_.descriptor()));
    check_place();
    struct stat old{};
    if (lstat(place_.c_str(), &old) == 0) require(chmod(fresh_.c_str(), old.st_mode & 0777));
    if (std::rename(fresh_.c_str(), place_.c_str()) != 0) {
      if (!request_.overwrites || (errno != ENOTEMPTY && errno != EEXIST)) require(-1);
      swap_folders();
    }
    parent_.sync();
  }

 private:
  int require(int result) const {
    if (result < 0) throw system_failure("write", request_.path);
    return result;
  }

  File open_parent() const {
    if (!fs::is_directory(parent_path_.place()))
      throw error(ErrorKind::usage, "cannot write {}: its folder does not exist", request_.path);
    return parent_path_.open(O_RDONLY | O_DIRECTORY);
  }

  File claim_staging() const {
    if (mkdir(staging_path_.c_str(), 0700) != 0 && errno != EEXIST) require(-1);
    File folder(require(::open(staging_path_.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)),
                request_.path);
    struct stat status{};
    require(fstat(folder.descriptor(), &status));
    if ((status.st_uid != geteuid() && geteuid() != 0) || !folder.try_lock_exclusive())
      throw error(ErrorKind::unavailable, "another COPY is writing {}", request_.path);
    return folder;
  }

  void check_place() const {
    const fs::file_status status = fs::symlink_status(place_);
    if (!fs::exists(status)) return;
    if (!(request_.is_folder ? fs::is_directory(status) : fs::is_regular_file(status))) {
      throw error(ErrorKind::usage, "{} exists, and is not a {}", request_.path,
                  request_.is_folder ? "folder" : "regular file")
          .with_remedy("PARTITION_BY writes a folder, and --format writes to a pipe");
    }
    if (!request_.is_folder || fs::is_empty(place_)) return;
    if (!request_.overwrites) {
      throw error(ErrorKind::usage, "the folder {} is not empty", request_.path)
          .with_remedy("add OVERWRITE to replace all that it holds");
    }
    for (const auto& entry : fs::recursive_directory_iterator(place_)) {
      if (entry.path().filename() == "catalog.sqlite" ||
          policy_.hides(parent_path_, entry.path().lexically_relative(path_of(parent_)))) {
        throw error(ErrorKind::usage, "{} holds a database or its keys, and is not overwritten",
                    request_.path);
      }
    }
  }

  /// The old one ends in the staging folder.
  void swap_folders() const {
    if (renameat2(AT_FDCWD, fresh_.c_str(), AT_FDCWD, place_.c_str(), RENAME_EXCHANGE) == 0) return;
    if (errno != EINVAL) require(-1);
    // NFS cannot exchange. Between these two steps the old folder has a name that nothing removes.
    const fs::path aside = fmt::format("{}.old", place_.native());
    require(mkdir(aside.c_str(), 0700));
    require(std::rename(place_.c_str(), aside.c_str()));
    if (std::rename(fresh_.c_str(), place_.c_str()) != 0) {
      const Error failure = system_failure("write", request_.path);
      require(std::rename(aside.c_str(), place_.c_str()));
      throw Error(failure);
    }
    require(std::rename(aside.c_str(), fresh_.c_str()));
  }

  void end_file() {
    if (file_ && file_count_ <= most_synced_files) file_->sync();
    file_.reset();
  }

  Request request_;
  const PathPolicy& policy_;
  UserPath parent_path_;
  File parent_;
  std::string name_;
  fs::path place_;
  fs::path staging_path_;
  File staging_;
  fs::path fresh_;
  std::optional<File> file_;
  std::optional<CallbackStream> stream_;
  size_t file_count_ = 0;
  size_t unsynced_bytes_ = 0;
};

/// Such as /dev/null, which is written to and never replaced.
class DeviceTarget final : public ExportTarget {
 public:
  explicit DeviceTarget(const UserPath& path) : device_(path.open(O_WRONLY)) {}

  arrow::io::OutputStream& next_file(const std::string& /*path*/) override { return stream_; }
  void publish() override {}

 private:
  File device_;
  CallbackStream stream_{[this](std::span<const uint8_t> bytes) { device_.write(bytes); }};
};

class ObjectTarget final : public ExportTarget {
 public:
  ObjectTarget(std::string_view bucket, std::string_view key)
      : bucket_(checked_location(bucket)), object_(bucket_.create(key)) {}

  arrow::io::OutputStream& next_file(const std::string& /*path*/) override { return stream_; }
  void publish() override { object_.finish(); }

 private:
  FileSystem bucket_;
  FileSystem::Output object_;
  CallbackStream stream_{[this](std::span<const uint8_t> bytes) { object_.write(bytes); }};
};

std::unique_ptr<ExportTarget> open_object(const ExportTarget::Request& request) {
  constexpr std::string_view scheme = "s3://";
  const std::string_view uri = request.path;
  const size_t slash = uri.find('/', scheme.size());
  if (!uri.starts_with(scheme) || slash == std::string_view::npos ||
      uri.find('?') != std::string_view::npos)
    throw Error(ErrorKind::usage, "COPY TO takes a path, or s3://BUCKET/KEY");
  if (request.is_folder || uri.ends_with('/')) {
    throw Error(ErrorKind::usage,
                "a folder cannot be written to S3, where it would not appear at once",
                "write one file, or write a local folder and upload it");
  }
  return std::make_unique<ObjectTarget>(uri.substr(0, slash), uri.substr(slash + 1));
}

}  // namespace

std::unique_ptr<ExportTarget> ExportTarget::open(const Request& request, const PathPolicy& policy) {
  if (request.path.empty()) throw Error(ErrorKind::usage, "the path is empty");
  if (request.path == "-" || request.path == "/dev/stdout" || request.path == "/dev/stderr")
    throw Error(ErrorKind::usage, "COPY TO writes only files", "run the query with --format");
  const UserPath path = policy.admit(request.path);
  if (is_uri(request.path)) return open_object(request);
  try {
    if (!request.is_folder && fs::is_character_file(path.place()))
      return std::make_unique<DeviceTarget>(path);
    fs::path place = path.resolved.empty() ? fs::weakly_canonical(fs::absolute(path.name))
                                           : fs::path(path.resolved);
    if (!place.has_filename() && !request.is_folder) {
      throw error(ErrorKind::usage, "{} names a folder", request.path)
          .with_remedy("name a file in it, or add PARTITION_BY");
    }
    if (!place.has_filename()) place = place.parent_path();
    if (!fs::current_path().lexically_relative(place).native().starts_with(".."))
      throw error(ErrorKind::usage, "{} holds the working folder, and is not replaced",
                  request.path)
          .with_remedy("name a file or a folder in it");
    auto target = std::make_unique<LocalTarget>(request, place, policy);
    target->prepare();
    return target;
  } catch (const fs::filesystem_error& failure) {
    errno = failure.code().value();
    throw system_failure("write", request.path);
  }
}

}  // namespace weft::plan
