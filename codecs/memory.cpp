#include "codecs/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <new>
#include <utility>

#include "codecs/errors.hpp"
#include "codecs/file.hpp"
#include "codecs/memory_purpose.hpp"

namespace weft {
namespace {

/// Smaller blocks come straight from the heap and are not counted.
constexpr size_t counted_bytes = 512;
/// Larger blocks are mappings of their own, so that freeing one shrinks the process.
constexpr size_t mapped_bytes = size_t{2} << 20;
constexpr size_t most_slab_bytes = 4 * mapped_bytes;
/// With more than this paged, a job would do little but wait for the disk.
constexpr size_t paged_per_limit = 16;
constexpr size_t least_paged_bytes = size_t{64} << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr size_t most_kept_bytes = 0;  // Reuse would hide a use after free.
#else
constexpr size_t most_kept_bytes = size_t{96} << 20;
#endif

thread_local Scratch* current_scratch = nullptr;
/// Given back to the process's heap, and not known to have been used again. The heap keeps it.
std::atomic<ptrdiff_t> idle_heap_bytes = 0;

struct alignas(64) Header {
  std::shared_ptr<MemoryBudget> budget;
  std::shared_ptr<char> file;  ///< If it is paged.
  size_t bytes = 0;
  void* next = nullptr;
};

struct SizeClass {
  size_t index;
  size_t bytes;
};

/// Four classes to each power of two, so that at most a fifth of a block is wasted.
SizeClass size_class(size_t payload_bytes) {
  const size_t last = payload_bytes + sizeof(Header) + block_padding_bytes - 1;
  const size_t shift = std::bit_width(last) - 3;
  const size_t steps = (last >> shift) + 1;
  return {4 * shift + steps - 5, steps << shift};
}

void* obtain(size_t bytes) {
  if (bytes < mapped_bytes) {
    idle_heap_bytes -= static_cast<ptrdiff_t>(bytes);
    if (idle_heap_bytes < 0) idle_heap_bytes = 0;
    return ::operator new(bytes, std::align_val_t{alignof(Header)});
  }
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

}  // namespace

struct Blocks {
  static bool reserve(std::atomic<size_t>& used_bytes, size_t bytes, size_t ceiling_bytes) {
    if (used_bytes.fetch_add(bytes) + bytes <= ceiling_bytes) return true;
    used_bytes -= bytes;
    return false;
  }

  /// Disk space is taken first, since a full disk would otherwise show as a signal.
  static std::shared_ptr<char> map_spill_file(const std::shared_ptr<MemoryBudget>& budget,
                                              size_t bytes) {
    const size_t limit = budget->limit_bytes_;
    if (budget->spill_folder_.empty() ||
        !reserve(budget->paged_bytes_, bytes,
                 std::max(paged_per_limit * limit, least_paged_bytes))) {
      Scratch* const own = std::exchange(current_scratch, nullptr);  // Describing may allocate.
      const std::string purpose = MemoryPurpose::current();
      current_scratch = own;
      throw error(ErrorKind::resources,
                  "{} needs over {} MiB at once, too much for the memory limit of {} MiB", purpose,
                  (budget->used_bytes_ + budget->paged_bytes_ + bytes) >> 20, limit >> 20)
          .with_remedy("raise --memory, or divide the data into smaller groups");
    }
    const std::shared_ptr<void> claim(nullptr, [=](void*) { budget->paged_bytes_ -= bytes; });
    const File file = File::temporary(budget->spill_folder_);
    errno = posix_fallocate(file.descriptor(), 0, static_cast<off_t>(bytes));
    void* start =
        errno != 0 ? MAP_FAILED
                   : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
    if (start == MAP_FAILED) throw system_failure("spill to", budget->spill_folder_);
    return {static_cast<char*>(start), [claim, bytes](char* at) { munmap(at, bytes); }};
  }

  static Header* paged(Scratch& scratch, size_t bytes) {
    std::shared_ptr<char> place;
    if (bytes >= mapped_bytes) {
      place = map_spill_file(scratch.budget_, bytes);
    } else {
      if (scratch.slab_bytes_ < bytes) {
        const size_t slab_bytes =
            std::clamp(std::bit_floor(scratch.budget_->limit_bytes_ / 8), bytes, most_slab_bytes);
        scratch.slab_ = map_spill_file(scratch.budget_, slab_bytes);
        scratch.slab_bytes_ = slab_bytes;
      }
      place = std::exchange(scratch.slab_, {scratch.slab_, scratch.slab_.get() + bytes});
      scratch.slab_bytes_ -= bytes;
    }
    scratch.paged_bytes_ += bytes;
    return new (place.get()) Header{scratch.budget_, place, bytes};
  }

  static Header* take(Scratch& scratch, SizeClass size) {
    if (auto* kept = static_cast<Header*>(scratch.kept_[size.index])) {
      scratch.kept_[size.index] = kept->next;
      scratch.kept_bytes_ -= size.bytes;
      return kept;
    }
    MemoryBudget& budget = *scratch.budget_;
    // The last of the memory is left to small blocks, which are mostly the busiest.
    const size_t ceiling =
        size.bytes < mapped_bytes ? budget.limit_bytes_ : budget.limit_bytes_ / 8 * 7;
    if (budget.used_bytes_ + size.bytes > ceiling) scratch.trim(scratch.allowance_bytes_ / 4);
    if (!reserve(budget.used_bytes_, size.bytes, ceiling)) return paged(scratch, size.bytes);
    if (const size_t idle = std::max<ptrdiff_t>(idle_heap_bytes, 0);
        idle > mapped_bytes && budget.used_bytes_ + idle > budget.limit_bytes_) {
      idle_heap_bytes = 0;
      malloc_trim(0);
    }
    try {
      return new (obtain(size.bytes)) Header{scratch.budget_, nullptr, size.bytes};
    } catch (...) {
      budget.used_bytes_ -= size.bytes;
      throw;
    }
  }

  static void keep_or_give_back(Scratch* scratch, Header* header, size_t class_index) {
    if (!scratch || header->budget != scratch->budget_ ||
        scratch->kept_bytes_ + header->bytes > scratch->allowance_bytes_) {
      return give_back(header);
    }
    header->next = std::exchange(scratch->kept_[class_index], header);
    scratch->kept_bytes_ += header->bytes;
  }

  static void give_back(Header* header) {
    const Header taken = std::move(*header);
    header->~Header();
    if (taken.file) return;
    if (taken.budget) taken.budget->used_bytes_ -= taken.bytes;
    if (taken.bytes < mapped_bytes) {
      ::operator delete(header, std::align_val_t{alignof(Header)});
      idle_heap_bytes += static_cast<ptrdiff_t>(taken.bytes);
    } else {
      munmap(header, taken.bytes);
    }
  }
};

size_t MemoryBudget::holding_bytes() const { return limit_bytes_ / 8; }

Scratch::Scratch(std::shared_ptr<MemoryBudget> budget, size_t sharers)
    : budget_(std::move(budget)),
      allowance_bytes_(std::min(most_kept_bytes, budget_->limit_bytes() / 4 / sharers)) {}

Scratch::Scratch()
    : budget_(std::make_shared<MemoryBudget>(SIZE_MAX)),
      allowance_bytes_(std::min(most_kept_bytes, size_t{8} << 20)) {}

Scratch::Use::Use(Scratch& scratch) : outer_(std::exchange(current_scratch, &scratch)) {}
Scratch::Use::~Use() { current_scratch = outer_; }

void Scratch::trim(size_t bytes) {
  for (auto list = kept_.rbegin(); list != kept_.rend() && kept_bytes_ > bytes; ++list) {
    while (*list && kept_bytes_ > bytes) {
      auto* header = static_cast<Header*>(*list);
      *list = header->next;
      kept_bytes_ -= header->bytes;
      Blocks::give_back(header);
    }
  }
  if (bytes != 0) return;
  slab_ = nullptr;
  slab_bytes_ = 0;
}

void* allocate(size_t bytes) {
  if (bytes < counted_bytes) return ::operator new(bytes + block_padding_bytes);
  const SizeClass size = size_class(bytes);
  Scratch* scratch = current_scratch;
  return (scratch ? Blocks::take(*scratch, size)
                  : new (obtain(size.bytes)) Header{nullptr, nullptr, size.bytes}) +
         1;
}

void deallocate(void* block, size_t bytes) noexcept {
  if (bytes < counted_bytes) return ::operator delete(block);
  Blocks::keep_or_give_back(current_scratch, static_cast<Header*>(block) - 1,
                            size_class(bytes).index);
}

Bytes Bytes::copy_of(std::span<const uint8_t> bytes) {
  auto copy = allocate_array<uint8_t>(bytes.size());
  std::copy_n(bytes.data(), bytes.size(), copy.get());
  return {std::move(copy), bytes.size()};
}

Bytes Bytes::aligned() const {
  return reinterpret_cast<uintptr_t>(data.get()) % 16 == 0 ? *this : copy_of(span());
}

}  // namespace weft
