#include "codecs/side_by_side.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace weft {

void side_by_side(size_t count, const std::function<void(size_t)>& work, size_t threads) {
  if (threads == 0 && count > 1) threads = std::thread::hardware_concurrency();
  std::vector<std::exception_ptr> failures(count);
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t number = next++; number < count; number = next++) {
      try {
        work(number);
      } catch (...) {
        failures[number] = std::current_exception();
        next = count;
      }
    }
  };
  std::vector<std::jthread> others;
  while (others.size() + 1 < std::min(threads, count)) others.emplace_back(take_turns);
  take_turns();
  others.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace weft
