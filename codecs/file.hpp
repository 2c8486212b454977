#pragma once

#include <fcntl.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "codecs/memory.hpp"

namespace weft {

/// An open file, folder or socket. Every failure throws an error that names it.
class File {
 public:
  enum class Lock : uint8_t { shared, exclusive };

  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  /// `flags` are those of open(2).
  static File open(const std::filesystem::path& path, int flags);
  /// A file in `folder` that has no name, and so leaves nothing behind.
  static File temporary(const std::filesystem::path& folder);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  size_t size() const;
  /// Changes whenever the file is written or replaced.
  uint64_t version() const;

  /// Returns how many bytes were read, which is 0 only at the end.
  size_t read(std::span<char> into) const;
  void write(std::span<const uint8_t> bytes) const;
  /// Writes the parts end to end, in few calls.
  void write(std::span<const Bytes> parts) const;
  /// Starts writing to the disk, so that a later `sync` has less to wait for.
  void start_sync() const;
  void sync() const;
  /// The first `size` bytes. The mapping outlives the file.
  Bytes map(size_t size) const;

  /// Advisory locks between processes, held until the file is closed or its process dies.
  void lock(Lock kind) const;
  bool try_lock_exclusive() const;

 private:
  int descriptor_;
  std::string name_;
};

/// Writes all of `bytes` to a descriptor that someone else owns.
void write_all(int descriptor, std::span<const uint8_t> bytes, std::string_view name);

}  // namespace weft
