#include "codecs/batch_bytes.hpp"

#include <algorithm>

#include <boost/test/unit_test.hpp>
#include <weft/error.hpp>

#include "tests/model/random.hpp"
#include "tests/model/table.hpp"

namespace weft::model {
namespace {

/// Its columns are slices, and some are constant or hold few distinct values.
Batch random_batch(Random& random, size_t rows) {
  Batch batch{{}, rows};
  for (size_t left = 1 + random.below(5); left > 0; --left) {
    const Type type = random.pick(column_types());
    const Values pool = random.values(type, random.pick({1, 2, 50}));
    Values values(rows + 3);
    for (Value& value : values) value = random.pick(pool);
    const Vector whole = to_vector(values, type);
    batch.columns.push_back(random.one_in(6) ? whole.repeat(1, rows) : whole.slice(3, rows));
  }
  return batch;
}

std::vector<uint8_t> copy_of(const Bytes& bytes) {
  return {bytes.span().begin(), bytes.span().end()};
}

/// Whether the bytes are refused as damaged. If they are not, every value must be within them.
bool is_refused(std::span<const uint8_t> damaged) {
  const Bytes bytes = Bytes::copy_of(damaged);
  const auto is_inside = [&](const void* start, size_t count) {
    const auto offset = static_cast<size_t>(static_cast<const uint8_t*>(start) - bytes.data.get());
    return offset <= bytes.size && count <= bytes.size - offset;
  };
  Batch batch;
  try {
    batch = decode_batch(bytes);
  } catch (...) {
    const Error failure = Error::current();
    BOOST_CHECK_MESSAGE(failure.kind() == ErrorKind::damaged, failure.what());
    return true;
  }
  for (const Vector& column : batch.columns) {
    BOOST_REQUIRE(is_inside(column.values.get(), column.held() * column.type.width_bytes()));
    BOOST_REQUIRE(!column.valid || is_inside(column.valid.get(), column.held()));
    for (size_t row = 0; column.dictionary && row < column.held(); ++row) {
      BOOST_REQUIRE_LT(column.at<uint32_t>(row), column.dictionary->size);
      BOOST_REQUIRE(is_inside(column.text(row).data(), column.text(row).size()));
    }
  }
  return false;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(batch_bytes_test)

BOOST_AUTO_TEST_CASE(any_batch_decodes_to_the_same_types_and_rows) {
  for_seeds(200, [](Random& random) {
    const Batch batch = random_batch(random, random.pick({0, 1, 2, 15, 16, 17, 500}));
    const Batch decoded = decode_batch(encode_batch(batch));
    check_equal(to_rows(decoded), to_rows(batch), "decoding");
    BOOST_CHECK(
        std::ranges::equal(decoded.columns, batch.columns, {}, &Vector::type, &Vector::type));
  });
}

BOOST_AUTO_TEST_CASE(rows_without_columns_keep_their_count) {
  BOOST_CHECK_EQUAL(decode_batch(encode_batch({{}, 12'345})).rows, 12'345U);
}

BOOST_AUTO_TEST_CASE(bytes_decode_at_any_address) {
  for_seeds(15, [](Random& random) {
    const Batch batch = random_batch(random, 20);
    std::vector<uint8_t> frame = copy_of(encode_batch(batch));
    const size_t size = frame.size();
    const size_t offset = 1 + random.below(15);
    frame.insert(frame.begin(), offset, 0);
    check_equal(to_rows(decode_batch(Bytes::copy_of(frame).slice(offset, size))), to_rows(batch),
                "decoding");
  });
}

BOOST_AUTO_TEST_CASE(a_segment_finds_its_columns_by_id) {
  const Values names{text("AAPL"), {}};
  const Values sizes{integer(100), integer(200)};
  const Batch batch{{to_vector(names, types::symbol), to_vector(sizes, types::int32)}, 2};
  const BatchReader reader(encode_segment(batch, std::vector<uint32_t>{7, 0}));
  BOOST_CHECK(to_values(reader.column(reader.position_of(7).value())) == names);
  BOOST_CHECK(to_values(reader.column(reader.position_of(0).value())) == sizes);
  BOOST_CHECK(!reader.position_of(1));
}

BOOST_AUTO_TEST_CASE(a_flipped_bit_in_a_segment_fails_the_checksum_of_just_its_column) {
  for_seeds(50, [](Random& random) {
    const Batch batch = random_batch(random, 40);
    const std::vector<uint32_t> ids{0, 1, 2, 3, 4};
    std::vector<uint8_t> bytes =
        copy_of(encode_segment(batch, std::span(ids).first(batch.columns.size())));
    const Bytes intact = Bytes::copy_of(bytes);
    const size_t victim = random.below(batch.columns.size());
    const Vector column = BatchReader(intact).column(victim);
    const size_t start = column.data<uint8_t>() - intact.data.get();
    bytes[start + random.below(column.held() * column.type.width_bytes())] ^= 1 << random.below(8);
    const BatchReader reader(Bytes::copy_of(bytes));
    for (size_t position = 0; position < batch.columns.size(); ++position)
      BOOST_CHECK_EQUAL(reader.checksum_matches(position), position != victim);
  });
}

BOOST_AUTO_TEST_CASE(bytes_that_are_cut_short_are_refused) {
  for_seeds(6, [](Random& random) {
    const Bytes bytes = encode_batch(random_batch(random, 9));
    for (size_t size = 0; size < bytes.size; ++size)
      BOOST_CHECK(is_refused(bytes.span().first(size)));
  });
}

BOOST_AUTO_TEST_CASE(damaged_bytes_are_refused_or_safe_to_read) {
  size_t refused = 0;
  for_seeds(100, [&](Random& random) {
    const Bytes bytes = encode_batch(random_batch(random, random.pick({0, 1, 9})));
    for (int round = 0; round < 100; ++round) {
      std::vector<uint8_t> damaged = copy_of(bytes);
      for (size_t left = 1 + random.below(3); left > 0; --left) {
        const auto byte = static_cast<uint8_t>(random.pick<size_t>({0, 1, 255, random.below(256)}));
        damaged[random.below(damaged.size())] = byte;
      }
      refused += is_refused(damaged);
    }
  });
  BOOST_CHECK_GT(refused, 1'000U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::model
