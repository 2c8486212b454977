#include "tests/model/random.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include <boost/test/unit_test.hpp>
#include <weft/error.hpp>

namespace weft::model {

uint64_t Random::next() {
  const auto step = [&] { return (state_ = state_ * 6364136223846793005 + 1442695040888963407); };
  const uint64_t high = step() >> 32;
  return high << 32 | step() >> 32;
}

Int128 Random::between(Int128 least, Int128 greatest) {
  const UInt128 high = next();
  const UInt128 count = static_cast<UInt128>(greatest) - static_cast<UInt128>(least) + 1;
  return static_cast<Int128>(static_cast<UInt128>(least) + (high << 64 | next()) % count);
}

Int128 Random::steps(Type type) {
  // Whole nanoseconds and no months, so that packed intervals are equal only if they are the same.
  if (type == types::interval) return steps(types::int64) * (Int128{1} << 32);
  auto [least, greatest] = value_range(type);
  if (type.is(Family::time)) --greatest;  // Arrow has no 24:00:00.
  switch (below(8)) {
    case 0: return pick({least, least + 1, greatest - 1, greatest});
    case 1:
    case 2: return between(least, greatest);
    case 3: return between(least, greatest) >> below(8 * type.width_bytes());
    default: return std::clamp(between(-9, 9), least, greatest);
  }
}

double Random::floating(Type type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (one_in(6)) return pick({0.0, -0.0, infinity, -infinity, std::nan(""), -std::nan("1")});
  if (one_in(2)) return static_cast<double>(between(-20, 20)) / 4;
  const int widest = type == types::float32 || one_in(2) ? 70 : 1'000;
  const double fraction = static_cast<double>(between(INT64_MIN, INT64_MAX)) / 0x1p63;
  const double number = std::ldexp(fraction, static_cast<int>(between(-widest, widest)));
  return type == types::float32 ? static_cast<float>(number) : number;
}

std::string Random::bytes(Type type) {
  std::string result = pick({"", "", "", "a prefix longer than a word"});
  for (size_t left = below(4); left > 0; --left) {
    if (type == types::blob) {
      result += static_cast<char>(pick<size_t>({0, 255, '\\', below(256)}));
    } else {
      result += pick({"a", "b", "B", " ", "'", "7", "é", "語", "abcdefgh"});
    }
  }
  return result;
}

Value Random::value(Type type) {
  if (type.layout() == Layout::coded) return or_null(text(bytes(type)));
  return or_null(type.is(Family::floating) ? real(floating(type)) : integer(steps(type)));
}

Values Random::values(Type type, size_t count) {
  Values drawn(count);
  for (Value& each : drawn) each = value(type);
  return drawn;
}

std::vector<Type> column_types() {
  using namespace types;
  return {
      boolean,      int8,          int16,           int32,          int64,          float32,
      float64,      decimal(9, 2), decimal(18, 18), decimal(38, 5), string,         symbol,
      blob,         date,          types::time(0),  types::time(3), types::time(6), types::time(9),
      timestamp(0), timestamp(3),  timestamp(6),    timestamp(9),   timestamptz,    interval};
}

void for_seeds(uint64_t count, const std::function<void(Random&)>& property) {
  const char* given = std::getenv("WEFT_TEST_SEED");
  const uint64_t first = given ? std::stoull(given) : 1;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      Random random(seed);
      try {
        property(random);
      } catch (const Error& failure) {
        BOOST_ERROR(failure.what());
      }
    }
  }
}

}  // namespace weft::model
