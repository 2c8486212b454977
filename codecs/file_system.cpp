#include "codecs/file_system.hpp"

#include <arrow/filesystem/localfs.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/uri.h>

#include "codecs/arrow_files.hpp"
#include "codecs/errors.hpp"
#include "codecs/location.hpp"

namespace weft {

void FileSystem::Input::read(size_t offset, std::span<uint8_t> into) const {
  if (required(file->ReadAt(offset, into.size(), into.data()), "read", name) != std::ssize(into))
    throw Error(ErrorKind::damaged, "it is cut short");
}

FileSystem::Output::~Output() { std::ignore = stream_->Abort(); }

void FileSystem::Output::write(std::span<const uint8_t> bytes) {
  require(stream_->Write(bytes.data(), std::ssize(bytes)), "write", name_);
}

void FileSystem::Output::finish() { require(stream_->Close(), "write", name_); }

std::optional<std::filesystem::path> FileSystem::local_folder() const {
  if (!is_uri(location_)) return location_;
  if (!location_.starts_with("file:")) return std::nullopt;
  return required(arrow::util::Uri::FromString(location_), "use", location_).path();
}

std::string FileSystem::name_of(std::string_view file) const {
  if (const auto folder = local_folder()) return *folder / file;
  return location_below(location_.substr(0, location_.find('?')), file);
}

std::pair<arrow::fs::FileSystem&, std::string> FileSystem::reach(std::string_view file) const {
  const std::lock_guard lock(mutex_);
  if (!files_) {
    if (const auto folder = local_folder()) {
      root_ = *folder;
      files_ = std::make_shared<arrow::fs::LocalFileSystem>();
    } else {
      files_ = required(connect_to_s3(location_, root_), "reach", name_of(""));
    }
  }
  return {*files_, fmt::format("{}/{}", root_, file)};
}

void FileSystem::check_bucket() const {
  const auto [files, path] = reach("");
  const std::string bucket = path.substr(0, path.find('/'));
  if (!required(files.GetFileInfo(bucket), "reach", "s3://" + bucket).IsDirectory()) {
    throw error(ErrorKind::usage, "there is no bucket s3://{}", bucket)
        .with_remedy("make the bucket first");
  }
}

bool FileSystem::exists(std::string_view file) const { return open(file).has_value(); }

std::vector<std::string> FileSystem::list(std::string_view folder) const {
  const auto [files, path] = reach(folder);
  arrow::fs::FileSelector selector;
  selector.base_dir = path;
  selector.allow_not_found = true;
  std::vector<std::string> names;
  for (const auto& entry : required(files.GetFileInfo(selector), "list", name_of(folder))) {
    if (entry.IsFile()) names.push_back(entry.base_name());
  }
  return names;
}

std::optional<FileSystem::Input> FileSystem::open(std::string_view file) const {
  const auto [files, path] = reach(file);
  auto opened = files.OpenInputFile(path);
  if (is_absent(opened.status())) return std::nullopt;
  Input input{required(std::move(opened), "read", name_of(file)), name_of(file)};
  input.size = required(input.file->GetSize(), "read", input.name);
  return input;
}

FileSystem::Output FileSystem::create(std::string_view file) const {
  const auto [files, path] = reach(file);
  return {required(files.OpenOutputStream(path), "write", name_of(file)), name_of(file)};
}

void FileSystem::remove_file(std::string_view file) const {
  const auto [files, path] = reach(file);
  if (const arrow::Status status = files.DeleteFile(path); !is_absent(status))
    require(status, "remove", name_of(file));
}

void FileSystem::remove_folder(std::string_view folder) const {
  const auto [files, path] = reach(folder);
  if (const arrow::Status status = files.DeleteDir(path); !is_absent(status))
    require(status, "remove", name_of(folder));
}

}  // namespace weft
