#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace weft {

/// The memory that one node may use, and the folder for what does not fit. Safe to share between
/// threads.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit_bytes, std::string spill_folder = {})
      : limit_bytes_(limit_bytes), spill_folder_(std::move(spill_folder)) {}

  size_t limit_bytes() const { return limit_bytes_; }
  size_t used_bytes() const { return used_bytes_; }
  const std::string& spill_folder() const { return spill_folder_; }
  /// The rows that one operator or sink may hold before it spills or writes them. It does not
  /// depend on what else runs, so that a task gives the same output every time.
  size_t holding_bytes() const;

 private:
  friend struct Blocks;

  size_t limit_bytes_;
  std::string spill_folder_;
  std::atomic<size_t> used_bytes_ = 0;
  std::atomic<size_t> paged_bytes_ = 0;
};

/// One actor's supply of memory. While a `Use` of it lives, the blocks that its thread allocates
/// are reserved from the budget first, and those that it frees are kept for the next vector or
/// group. Past the limit, blocks are paged: they lie in mapped spill files, which the kernel writes
/// out and reads back as it must.
class Scratch {
 public:
  class Use {
   public:
    explicit Use(Scratch& scratch);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    Scratch* outer_;
  };

  /// `sharers` is how many there are of this budget. Together they keep a quarter of it at most.
  Scratch(std::shared_ptr<MemoryBudget> budget, size_t sharers);
  /// With no limit, for work on batches of a stream. It keeps enough for a few of those.
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { trim(0); }

  /// Gives kept blocks back, the largest first, until at most `bytes` are kept.
  void trim(size_t bytes);
  /// All that it has ever put in spill files.
  size_t paged_bytes() const { return paged_bytes_; }

 private:
  friend struct Blocks;

  std::shared_ptr<MemoryBudget> budget_;
  std::array<void*, 256> kept_{};  ///< The head of a list for each size class.
  size_t kept_bytes_ = 0;
  size_t allowance_bytes_;
  size_t paged_bytes_ = 0;
  std::shared_ptr<char> slab_;  ///< The unused end of a spill file that small blocks share.
  size_t slab_bytes_ = 0;
};

/// Every block may be read and written this far past its end, by a last partial SIMD store.
inline constexpr size_t block_padding_bytes = 64;

/// An uninitialised block, aligned for any value. Any thread may free it. Throws
/// `ErrorKind::resources` if there is no room.
void* allocate(size_t bytes);
void deallocate(void* block, size_t bytes) noexcept;

template <class T>
std::shared_ptr<T> allocate_array(size_t count) {
  const size_t bytes = count * sizeof(T);
  return {static_cast<T*>(allocate(bytes)), [bytes](T* block) { deallocate(block, bytes); }};
}

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(weft::allocate(count * sizeof(T))); }
  void deallocate(T* block, size_t count) noexcept { weft::deallocate(block, count * sizeof(T)); }
  template <class U>
  void construct(U* place) {
    ::new (place) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

/// A growing array within the budget. `resize(n)` leaves new numbers uninitialised.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

/// Takes over a buffer's elements without copying them.
template <class T>
std::shared_ptr<const T> share(Buffer<T> buffer) {
  const auto owner = std::make_shared<Buffer<T>>(std::move(buffer));
  return {owner, owner->data()};
}

/// Immutable bytes, and whatever keeps them alive: a block, a mapping or a received frame.
struct Bytes {
  std::shared_ptr<const uint8_t> data;
  size_t size = 0;

  static Bytes copy_of(std::span<const uint8_t> bytes);

  std::span<const uint8_t> span() const { return {data.get(), size}; }
  Bytes slice(size_t offset, size_t count) const { return {{data, data.get() + offset}, count}; }
  /// These bytes, copied only if they do not start at a multiple of 16.
  Bytes aligned() const;
};

}  // namespace weft
