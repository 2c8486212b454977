#include "codecs/arrow_pool.hpp"

#include <algorithm>
#include <cstring>

#include <arrow/memory_pool.h>
#include <weft/error.hpp>

#include "codecs/memory.hpp"

namespace weft {
namespace {

/// Blocks of this size or more start at a multiple of 64, as Arrow wants.
constexpr int64_t least_bytes = 512;

class Pool final : public arrow::MemoryPool {
 public:
  arrow::Status Allocate(int64_t size, int64_t /*alignment*/, uint8_t** out) override {
    try {
      *out = static_cast<uint8_t*>(allocate(std::max(size, least_bytes)));
      return arrow::Status::OK();
    } catch (...) {
      return arrow::Status::OutOfMemory(Error::current().cause());
    }
  }

  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                           uint8_t** block) override {
    uint8_t* old = *block;
    ARROW_RETURN_NOT_OK(Allocate(new_size, alignment, block));
    std::memcpy(*block, old, std::min(old_size, new_size));
    Free(old, old_size, alignment);
    return arrow::Status::OK();
  }

  void Free(uint8_t* block, int64_t size, int64_t /*alignment*/) override {
    deallocate(block, std::max(size, least_bytes));
  }

  // The budget keeps the count.
  int64_t bytes_allocated() const override { return 0; }
  int64_t total_bytes_allocated() const override { return 0; }
  int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "weft"; }
};

}  // namespace

arrow::MemoryPool* arrow_pool() {
  static Pool pool;
  return &pool;
}

}  // namespace weft
