#include "dataflow/exec/key_table.hpp"

#include <map>

#include <boost/test/unit_test.hpp>

#include "tests/model/random.hpp"
#include "tests/model/table.hpp"

namespace weft::model {
namespace {

/// A `KeyTable` and a `std::map` that are given the same keys: the columns of a table after `id`.
class Twins {
 public:
  void insert(const Table& table) { insert(keys_of(table)); }

  void insert(const Batch& keys) {
    std::vector<int32_t> expected;
    std::vector<int32_t> expected_fresh;
    for (const Row& key : to_rows(keys)) {
      const auto [entry, is_new] = model_.emplace(key, model_.size());
      if (is_new) expected_fresh.push_back(static_cast<int32_t>(expected.size()));
      expected.push_back(entry->second);
    }
    std::vector<int32_t> ids(keys.rows);
    const RowList fresh = table_.insert(keys.columns, keys.rows, ids.data());
    BOOST_CHECK(ids == expected);
    BOOST_CHECK(std::vector(fresh.begin(), fresh.end()) == expected_fresh);
    BOOST_CHECK_EQUAL(table_.size(), model_.size());
  }

  void find(const Table& table) {
    const Batch keys = keys_of(table);
    std::vector<int32_t> expected;
    for (const Row& key : to_rows(keys)) {
      const auto entry = model_.find(key);
      expected.push_back(entry == model_.end() ? no_row : entry->second);
    }
    std::vector<int32_t> ids(keys.rows);
    table_.find(keys.columns, keys.rows, ids.data());
    BOOST_CHECK(ids == expected);
  }

  static Batch keys_of(const Table& table) {
    Batch keys = to_batch(table);
    keys.columns.erase(keys.columns.begin());
    return keys;
  }

 private:
  KeyTable table_;
  std::map<Row, int32_t> model_;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(key_table_test)

BOOST_AUTO_TEST_CASE(keys_of_any_types_are_numbered_in_order_of_first_appearance) {
  for_seeds(80, [](Random& random) {
    std::vector<Type> key_types(random.pick({1, 1, 2, 3, 6}));
    std::vector<Values> pools;
    for (Type& type : key_types) {
      type = random.pick(column_types());
      pools.push_back(random.values(type, key_types.size() == 1 ? 200 : 12 / key_types.size()));
    }
    const auto draw = [&](size_t rows, bool with_strangers) {
      Table table(rows);
      for (size_t k = 0; k < key_types.size(); ++k) {
        table.add("k", key_types[k], [&](size_t) {
          return with_strangers && random.one_in(5) ? random.value(key_types[k])
                                                    : random.pick(pools[k]);
        });
      }
      return table;
    };
    Twins twins;
    for (int round = 0; round < 4; ++round) {
      Batch keys = Twins::keys_of(draw(random.pick({0, 1, 17, 100}), false));
      for (Vector& key : keys.columns) {
        if (keys.rows != 0 && random.one_in(4)) key = key.repeat(0, keys.rows);
      }
      twins.insert(keys);
    }
    twins.find(draw(100, true));
    twins.find(draw(3, true));
  });
}

BOOST_AUTO_TEST_CASE(numbers_hold_while_ranges_grow_from_dense_to_wider_than_a_word) {
  for_seeds(24, [](Random& random) {
    const size_t columns = 1 + random.below(3);
    const Int128 centre = random.pick<Int128>({0, 1'000'000, INT64_MIN, INT64_MAX});
    const auto draw = [&](size_t bits) {
      Table table(60);
      for (size_t k = 0; k < columns; ++k) {
        table.add("k", types::int64, [&](size_t) {
          const Int128 key =
              centre + random.between(-2, 2) * (Int128{1} << (random.one_in(2) ? 0 : bits));
          if (bits > 8 && random.one_in(20)) return Value{};
          return integer(key < INT64_MIN ? INT64_MIN : key > INT64_MAX ? INT64_MAX : key);
        });
      }
      return table;
    };
    Twins twins;
    const size_t widest = random.pick({2, 20, 61, 64});
    for (size_t bits = 0; bits <= widest; bits += 1 + random.below(6)) twins.insert(draw(bits));
    for (const size_t bits : {size_t{1}, widest, size_t{63}}) twins.find(draw(bits));
  });
}

BOOST_AUTO_TEST_CASE(tens_of_thousands_of_keys_are_all_found_and_no_others) {
  for (const int64_t stride : {int64_t{1}, int64_t{1'000'003}, int64_t{1} << 48}) {
    for_seeds(1, [&](Random& random) {
      const auto draw = [&](size_t rows) {
        return Table(rows).add("k", types::int64, [&](size_t) {
          return integer(random.between(-30'000, 30'000) * stride);
        });
      };
      Twins twins;
      for (const size_t rows : {17'000, 8'192, 1, 12'000}) twins.insert(draw(rows));
      twins.find(draw(5'000));
    });
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::model
