#include <arrow/table.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/calendar.hpp"
#include "codecs/canonical_key.hpp"
#include "codecs/cast.hpp"
#include "codecs/format_value.hpp"
#include "tests/model/random.hpp"
#include "tests/model/table.hpp"

namespace weft::model {
namespace {

void check_values(const Vector& found, const Values& expected) {
  check_equal(to_rows({{found}, found.size}),
              to_rows({{to_vector(expected, found.type)}, expected.size()}), found.type.name());
}

void for_each_type(const std::function<void(Type, const Values&)>& property) {
  for (const Type type : column_types()) {
    BOOST_TEST_CONTEXT(type.name()) {
      for_seeds(2, [&](Random& random) { property(type, random.values(type, 300)); });
    }
  }
}

Vector parsed(std::string_view written, Type type) {
  return cast(text_constant(written), type, CastMode::storing);
}

/// What a value becomes as another type, or "NULL" if it cannot be one.
std::string converted(std::string_view written, Type from, Type to,
                      CastMode mode = CastMode::rounding) {
  return value_text(try_cast(parsed(written, from), to, mode));
}

std::string reading(std::string_view written, Type type) {
  return converted(written, types::string, type);
}

std::string key_in_hex(std::string_view written, Type type) {
  std::string hex;
  for (const char byte : encode_key(parsed(written, type)))
    hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return hex;
}

uint64_t hash_of(std::string_view written, Type type) {
  return hash_keys(parsed(written, type)).at<uint64_t>();
}

/// A count of steps of one exact number type in those of another, with halves away from zero.
Value rescaled(const Value& value, Type from, Type to) {
  if (value.is_null()) return {};
  const ValueRange range = value_range(to);
  Int128 steps = value.integer;
  for (int scale = from.scale; scale < to.scale; ++scale) {
    if (__builtin_mul_overflow(steps, 10, &steps)) return {};
  }
  for (int scale = from.scale; scale > to.scale; --scale)
    steps = (steps + (scale > to.scale + 1 ? 0 : steps < 0 ? -5 : 5)) / 10;
  return range.holds(steps) ? integer(steps) : Value{};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(values_test)

BOOST_AUTO_TEST_CASE(the_text_of_any_value_reads_back_as_that_value) {
  for_each_type([](Type type, const Values& values) {
    const Vector written = cast(to_vector(values, type), types::string, CastMode::storing);
    check_values(cast(written, type, CastMode::storing), values);
  });
}

BOOST_AUTO_TEST_CASE(intervals_keep_their_months_apart_from_their_days_in_text) {
  for_seeds(1, [](Random& random) {
    Values values(300);
    for (Value& value : values)
      value = integer(Interval{static_cast<int32_t>(random.between(-40, 40)),
                               random.value(types::int64).integer}
                          .pack());
    const Vector written =
        cast(to_vector(values, types::interval), types::string, CastMode::storing);
    check_values(cast(written, types::interval, CastMode::storing), values);
  });
}

BOOST_AUTO_TEST_CASE(any_value_comes_back_from_arrow) {
  for_each_type([](Type type, const Values& values) {
    const Vector back = from_arrow(to_arrow(to_vector(values, type).slice(3, values.size() - 3)));
    BOOST_CHECK_EQUAL(back.type.name(), type.name());
    check_values(back, {values.begin() + 3, values.end()});
  });
}

BOOST_AUTO_TEST_CASE(dates_are_written_as_the_calendar_has_them) {
  for_seeds(1, [](Random& random) {
    for (const Value& day : random.values(types::date, 3'000))
      BOOST_CHECK_EQUAL(value_text(to_vector({day}, types::date)), to_text(day, types::date));
  });
}

BOOST_AUTO_TEST_CASE(other_spellings_read_as_the_usual_one) {
  BOOST_CHECK_EQUAL(reading(" +12 ", types::int32), "12");
  BOOST_CHECK_EQUAL(reading("1e3", types::int16), "1000");
  BOOST_CHECK_EQUAL(reading("-.005", types::decimal(9, 2)), "-0.01");
  BOOST_CHECK_EQUAL(reading("-0", types::float64), "-0.0");
  BOOST_CHECK_EQUAL(reading("YES", types::boolean), "true");
  BOOST_CHECK_EQUAL(reading("2024.2.29", types::date), "2024-02-29");
  BOOST_CHECK_EQUAL(reading("9:30", types::time(3)), "09:30:00");
  BOOST_CHECK_EQUAL(reading("2026-01-01T01:00:00+02:00", types::timestamptz),
                    "2025-12-31 23:00:00+00:00");
  BOOST_CHECK_EQUAL(reading("1.5 days", types::interval), "1 day 12:00:00");
}

BOOST_AUTO_TEST_CASE(text_that_is_not_a_value_of_the_type_does_not_convert) {
  const std::vector<std::pair<std::string_view, Type>> wrong{{"", types::int32},
                                                             {"12x", types::int32},
                                                             {"128", types::int8},
                                                             {"9223372036854775808", types::int64},
                                                             {"1e39", types::float32},
                                                             {"1.2.3", types::float64},
                                                             {"10", types::decimal(3, 2)},
                                                             {"maybe", types::boolean},
                                                             {"2023-02-29", types::date},
                                                             {"0000-12-31", types::date},
                                                             {"09:60:00", types::time()},
                                                             {"24:00:01", types::time()},
                                                             {"2300-01-01", types::timestamp(9)},
                                                             {"3 apples", types::interval},
                                                             {"\\x4", types::blob}};
  for (const auto& [written, type] : wrong) {
    BOOST_TEST_CONTEXT(written << " as " << type.name()) {
      BOOST_CHECK_THROW(parsed(written, type), Error);
    }
  }
}

BOOST_AUTO_TEST_CASE(exact_numbers_round_and_overflow_between_any_two_types) {
  const std::vector exact{types::int8,           types::int16,          types::int32,
                          types::int64,          types::decimal(4, 1),  types::decimal(18, 6),
                          types::decimal(19, 0), types::decimal(38, 20)};
  for (const Type from : exact) {
    for (const Type to : exact) {
      BOOST_TEST_CONTEXT("from " << from.name()) {
        // A few values may all fit, which takes a faster path than many do.
        for_seeds(12, [&](Random& random) {
          const Values values = random.values(from, random.pick({2, 3, 100}));
          Values expected;
          for (const Value& value : values) expected.push_back(rescaled(value, from, to));
          check_values(try_cast(to_vector(values, from), to, CastMode::rounding), expected);
        });
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_write_refuses_to_lose_digits_that_cast_drops) {
  struct Case {
    std::string_view written;
    Type from;
    Type to;
    std::string_view rounded;
  };
  for (const Case& each :
       {Case{"2.5", types::float64, types::int32, "2"},
        {"2.5", types::decimal(2, 1), types::int32, "3"},
        {"9007199254740993", types::int64, types::float64, "9007199254740992.0"},
        {"09:30:00.0019", types::time(6), types::time(3), "09:30:00.001"},
        {"1969-12-31 23:00:00", types::timestamp(), types::date, "1969-12-31"}}) {
    BOOST_CHECK_EQUAL(converted(each.written, each.from, each.to), each.rounded);
    BOOST_CHECK_EQUAL(converted(each.written, each.from, each.to, CastMode::storing), "NULL");
  }
  BOOST_CHECK_EQUAL(
      converted("1.005", types::decimal(4, 3), types::decimal(3, 2), CastMode::storing), "1.01");
}

BOOST_AUTO_TEST_CASE(keys_order_as_their_values_do_and_decode_to_them) {
  for_each_type([](Type type, const Values& values) {
    const Vector vector = to_vector(values, type);
    const Vector hashes = hash_keys(vector);
    for (size_t row = 1; row < values.size(); ++row) {
      BOOST_TEST_CONTEXT(to_text({values[row - 1], values[row]})) {
        const std::string key = encode_key(vector, row);
        BOOST_CHECK((encode_key(vector, row - 1) <=> key) == (values[row - 1] <=> values[row]));
        BOOST_CHECK(to_values(decode_key(key, type))[0] == values[row]);
        BOOST_CHECK(hashes.integer(row) == hash_keys(decode_key(key, type)).integer());
      }
    }
  });
}

BOOST_AUTO_TEST_CASE(equal_values_of_a_family_are_one_key_whatever_their_width) {
  const std::vector<std::pair<Type, Type>> widenings{{types::int8, types::int64},
                                                     {types::int32, types::int64},
                                                     {types::float32, types::float64},
                                                     {types::decimal(9, 2), types::decimal(38, 20)},
                                                     {types::symbol, types::string},
                                                     {types::time(0), types::time(9)},
                                                     {types::timestamp(0), types::timestamp(6)}};
  for (const auto& types : widenings) {
    for_seeds(1, [&](Random& random) {
      const Vector narrow = to_vector(random.values(types.first, 100), types.first);
      const Vector wide = cast(narrow, types.second, CastMode::storing);
      check_values(hash_keys(wide), to_values(hash_keys(narrow)));
      for (size_t row = 0; row < narrow.size; ++row)
        BOOST_CHECK(encode_key(wide, row) == encode_key(narrow, row));
    });
  }
}

// If one of the next two fails, data folders that already exist can no longer be read correctly.
BOOST_AUTO_TEST_CASE(the_keys_of_stored_partitions_never_change) {
  BOOST_CHECK_EQUAL(key_in_hex("7", types::int32), "018000000000000007");
  BOOST_CHECK_EQUAL(key_in_hex("-1", types::int64), "017fffffffffffffff");
  BOOST_CHECK_EQUAL(key_in_hex("1.5", types::float64), "01bff8000000000000");
  BOOST_CHECK_EQUAL(key_in_hex("AAPL", types::symbol), "014141504c");
  BOOST_CHECK_EQUAL(key_in_hex("2026-01-02", types::date), "018000000000004fe7");
  BOOST_CHECK_EQUAL(key_in_hex("09:30:00", types::time(3)), "0180001f1aced9f000");
  BOOST_CHECK_EQUAL(key_in_hex("1970-01-01 00:00:01", types::timestamp()),
                    "018000000000000000000000003b9aca00");
  BOOST_CHECK_EQUAL(key_in_hex("1.5", types::decimal(9, 2)),
                    "0180000000000000000000000000000001a59da6542d43623d04c5112000000000");
  BOOST_CHECK_EQUAL(encode_key(null_constant(types::int32)), "\x02");
}

BOOST_AUTO_TEST_CASE(the_hashes_of_stored_partitions_never_change) {
  BOOST_CHECK_EQUAL(hash_of("7", types::int32), 0x12ae30237b17df14U);
  BOOST_CHECK_EQUAL(hash_of("-1", types::int32), 0xb4d055fcf2cbbd7bU);
  BOOST_CHECK_EQUAL(hash_of("true", types::boolean), 0x5692161d100b05e5U);
  BOOST_CHECK_EQUAL(hash_of("1.5", types::float64), 0xe72b41d4576e3468U);
  BOOST_CHECK_EQUAL(hash_of("1.5", types::decimal(9, 2)), 0xc157466706e3549eU);
  BOOST_CHECK_EQUAL(hash_of("", types::string), 0x2d06800538d394c2U);
  BOOST_CHECK_EQUAL(hash_of("AAPL", types::symbol), 0xdfb0aa5c25cce8c5U);
  BOOST_CHECK_EQUAL(hash_of("2026-01-02", types::date), 0x0de4cc6c2740c02bU);
  BOOST_CHECK_EQUAL(hash_of("09:30:00", types::time(3)), 0x3365fc4630c6aa34U);
  BOOST_CHECK_EQUAL(hash_of("1970-01-01 00:00:01", types::timestamp()), 0x3bd689f68815c537U);
  BOOST_CHECK_EQUAL(hash_keys(null_constant(types::string)).at<uint64_t>(), 0x9e3779b97f4a7c15U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::model
