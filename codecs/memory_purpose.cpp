#include "codecs/memory_purpose.hpp"

#include <utility>

namespace weft {
namespace {

thread_local const MemoryPurpose* innermost = nullptr;

}  // namespace

MemoryPurpose::MemoryPurpose(std::function<std::string()> describe)
    : describe_(std::move(describe)), outer_(std::exchange(innermost, this)) {}

MemoryPurpose::~MemoryPurpose() { innermost = outer_; }

std::string MemoryPurpose::current() { return innermost ? innermost->describe_() : "the job"; }

}  // namespace weft
