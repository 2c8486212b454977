#include "codecs/file.hpp"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <utility>

#include "codecs/errors.hpp"
#include "codecs/hash.hpp"

namespace weft {
namespace {

/// Repeats a system call that a signal interrupts.
template <class Call>
auto checked_call(std::string_view action, std::string_view name, const Call& call) {
  for (;;) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw system_failure(action, name);
  }
}

}  // namespace

File File::open(const std::filesystem::path& path, int flags) {
  const auto call = [&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); };
  return {checked_call("open", path.native(), call), path};
}

File File::temporary(const std::filesystem::path& folder) {
  std::string path = folder / "spill-XXXXXX";
  const std::string name = "a spill file in " + folder.string();
  File file(checked_call("make", name, [&] { return mkostemp(path.data(), O_CLOEXEC); }), name);
  unlink(path.c_str());
  return file;
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

size_t File::size() const {
  struct stat status{};
  checked_call("read", name_, [&] { return fstat(descriptor_, &status); });
  return status.st_size;
}

uint64_t File::version() const {
  struct stat status{};
  checked_call("read", name_, [&] { return fstat(descriptor_, &status); });
  // Not the time of modification, which a program can set back.
  return hash_text(fmt::format("{} {} {} {}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec));
}

size_t File::read(std::span<char> into) const {
  return checked_call("read", name_, [&] { return ::read(descriptor_, into.data(), into.size()); });
}

void File::write(std::span<const uint8_t> bytes) const { write_all(descriptor_, bytes, name_); }

void File::write(std::span<const Bytes> parts) const {
  std::vector<iovec> list;
  while (!parts.empty()) {
    list.clear();
    for (const Bytes& part : parts.first(std::min<size_t>(parts.size(), IOV_MAX))) {
      list.push_back({const_cast<uint8_t*>(part.data.get()), part.size});
    }
    size_t written = checked_call("write", name_, [&] {
      return writev(descriptor_, list.data(), static_cast<int>(list.size()));
    });
    for (const Bytes& part : parts.first(list.size())) {
      const size_t done = std::min(written, part.size);
      write(part.span().subspan(done));
      written -= done;
    }
    parts = parts.subspan(list.size());
  }
}

void File::start_sync() const { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::sync() const {
  checked_call("write", name_, [&] { return fsync(descriptor_); });
}

Bytes File::map(size_t size) const {
  if (size == 0) return {};
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED) throw system_failure("map", name_);
  return {{static_cast<uint8_t*>(start), [size](uint8_t* at) { munmap(at, size); }}, size};
}

void File::lock(Lock kind) const {
  checked_call("lock", name_,
               [&] { return flock(descriptor_, kind == Lock::shared ? LOCK_SH : LOCK_EX); });
}

bool File::try_lock_exclusive() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

void write_all(int descriptor, std::span<const uint8_t> bytes, std::string_view name) {
  while (!bytes.empty()) {
    bytes = bytes.subspan(checked_call(
        "write", name, [&] { return ::write(descriptor, bytes.data(), bytes.size()); }));
  }
}

}  // namespace weft
