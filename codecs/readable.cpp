#include <array>
#include <span>

#include <fmt/format.h>
#include <weft/profile.hpp>

namespace weft {
namespace {

/// To three digits, in the largest unit of which there is about one or more.
std::string scaled(double amount, double step, std::span<const char* const> units) {
  size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.size(); ++unit) amount /= step;
  const int decimals = unit == 0 || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", amount, decimals, units[unit]);
}

}  // namespace

std::string readable_time(Profile::Time time) {
  return scaled(static_cast<double>(time.count()), 1'000, std::array{"ns", "µs", "ms", "s"});
}

std::string readable_bytes(uint64_t bytes) {
  return scaled(static_cast<double>(bytes), 1'024, std::array{"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string readable_count(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

}  // namespace weft
