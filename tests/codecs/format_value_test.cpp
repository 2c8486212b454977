#include "codecs/format_value.hpp"

#include <cmath>
#include <random>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "codecs/calendar.hpp"

namespace weft::test {

BOOST_AUTO_TEST_SUITE(format_value_test)

BOOST_AUTO_TEST_CASE(numbers_and_clocks_of_every_length_print_as_the_library_prints_them) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const int64_t whole = static_cast<int64_t>(random()) >> random() % 64;
    BOOST_TEST(value_text(integer_constant(types::int64, whole)) == std::to_string(whole));

    const int scale = 1 + static_cast<int>(random() % 20);
    std::string digits = fmt::format("{:0{}}", whole < 0 ? -Int128{whole} : whole, scale + 1);
    BOOST_TEST(value_text(integer_constant(types::decimal(38, scale), whole)) ==
               (whole < 0 ? "-" : "") + digits.insert(digits.size() - scale, "."));

    const double price = static_cast<double>(whole) / std::pow(10.0, random() % 9);
    for (const double value : {price, std::nextafter(price, 0.0)}) {
      const std::string text = fmt::format("{}", value);
      BOOST_TEST(value_text(double_constant(value)) ==
                 (text.find_first_of(".e") == std::string::npos ? text + ".0" : text));
    }

    const auto step = static_cast<uint64_t>(power_of_ten(static_cast<int>(random() % 10)));
    const uint64_t nanos = random() % nanos_per_day / step * step;
    const uint64_t seconds = nanos / nanos_per_second;
    std::string clock = fmt::format("{:02}:{:02}:{:02}.{:09}", seconds / 3600, seconds / 60 % 60,
                                    seconds % 60, nanos % nanos_per_second);
    clock.resize(clock.find_last_not_of('0') + 1);
    if (clock.ends_with('.')) clock.pop_back();
    BOOST_TEST(value_text(integer_constant(types::time(), nanos)) == clock);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
