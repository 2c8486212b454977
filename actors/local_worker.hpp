#pragma once

#include <sys/types.h>

#include <filesystem>

#include "actors/node.hpp"
#include "codecs/file.hpp"

namespace weft {

/// A worker process on this machine. A socket joins it to its parent and carries nothing after the
/// first byte: each side learns of the other's end, however that comes, when the socket closes.
class LocalWorker {
 public:
  LocalWorker(const std::filesystem::path& program, const NodeSettings& settings,
              const std::filesystem::path& socket_folder);
  LocalWorker(const LocalWorker&) = delete;
  LocalWorker& operator=(const LocalWorker&) = delete;
  /// Ends the process, and waits for it.
  ~LocalWorker();

  /// Throws if the worker ends first.
  void await_ready();
  int lifeline() const { return lifeline_.descriptor(); }
  /// Waits for a worker whose lifeline has closed, and says how it ended.
  std::string await_end();

 private:
  uint32_t id_;
  File lifeline_{-1, ""};
  pid_t process_ = 0;
};

}  // namespace weft
