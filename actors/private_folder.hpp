#pragma once

#include <filesystem>

#include "codecs/file.hpp"

namespace weft {

/// A temporary folder that only this user can enter, for sockets and a temporary database. The
/// destructor removes it. If the process is killed, the next one to make such a folder does.
class PrivateFolder {
 public:
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  File lock_;
};

}  // namespace weft
