#pragma once

#include <functional>
#include <string>

namespace weft {

/// While it lives, an error for want of memory on this thread says what the memory was for.
class MemoryPurpose {
 public:
  /// `describe` gives words such as "the sort of 12 rows".
  explicit MemoryPurpose(std::function<std::string()> describe);
  MemoryPurpose(const MemoryPurpose&) = delete;
  MemoryPurpose& operator=(const MemoryPurpose&) = delete;
  ~MemoryPurpose();

  /// That of the innermost.
  static std::string current();

 private:
  std::function<std::string()> describe_;
  const MemoryPurpose* outer_;
};

}  // namespace weft
