#include <boost/test/unit_test.hpp>

#include "dataflow/exec/operator.hpp"
#include "tests/model/database.hpp"
#include "tests/model/operators.hpp"
#include "tests/model/partitioning.hpp"

namespace weft::model {
namespace {

Ordering random_ordering(Random& random, size_t column) {
  return {column, random.one_in(2), random.one_in(2)};
}

std::string order_by(const Table& table, const std::vector<Ordering>& keys) {
  std::string list;
  for (const Ordering& key : keys) {
    list += ", " + table.schema[key.column].name + (key.descending ? " DESC" : "") +
            (key.nulls_first ? " NULLS FIRST" : "");
  }
  return " ORDER BY" + list.substr(1);
}

std::string limit(size_t count, size_t offset) {
  return " LIMIT " + std::to_string(count) + " OFFSET " + std::to_string(offset);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(sorting_test, Database)

BOOST_AUTO_TEST_CASE(every_type_sorts_both_ways_and_ties_keep_their_order) {
  for (const Type type : column_types()) {
    for_seeds(1, [&](Random& random) {
      Table table(300);
      table.add("k", type, [&](size_t) { return random.value(type); });
      start();
      load("t", table);
      for (const Ordering key :
           {Ordering{1, false, false}, {1, false, true}, {1, true, false}, {1, true, true}})
        check_in_order("SELECT * FROM t" + order_by(table, {key}), sorted(table.rows, {key}));
    });
  }
}

BOOST_AUTO_TEST_CASE(later_keys_break_ties_even_far_beyond_64_bits) {
  for (const size_t rows : {2, 257, 10'000}) {
    for_seeds(rows == 257 ? 20 : 2, [&](Random& random) {
      Table table(rows);
      std::vector<Ordering> keys;
      for (size_t count = 2 + random.below(5); keys.size() < count;) {
        const Type type = random.pick(column_types());
        const Values pool = random.values(type, random.pick({2, 4, 9}));
        table.add("k" + std::to_string(keys.size()), type,
                  [&](size_t) { return random.pick(pool); });
        keys.push_back(random_ordering(random, keys.size() + 1));
      }
      start();
      load("t", table);
      check_in_order("SELECT * FROM t" + order_by(table, keys), sorted(table.rows, keys));
    });
  }
}

BOOST_AUTO_TEST_CASE(a_limit_gives_a_slice_of_the_whole_order) {
  for_seeds(1, [&](Random& random) {
    // Enough rows for a sort with a limit to drop some before it has seen them all.
    Table table(9 * batch_rows);
    table.add("k", types::int32,
              [&](size_t) { return random.or_null(integer(random.below(900))); });
    load("t", table);
    const Ordering key{1, true, false};
    const Rows all = sorted(table.rows, {key});
    for (const auto& [count, offset] : {std::pair<size_t, size_t>{0, 0},
                                        {1, 0},
                                        {100, batch_rows - 6},
                                        {batch_rows + 1, 1},
                                        {50, all.size() - 10},
                                        {5, all.size()}}) {
      check_in_order("SELECT * FROM t" + order_by(table, {key}) + limit(count, offset),
                     limited(all, count, offset));
      check_in_order("SELECT * FROM t" + limit(count, offset), limited(table.rows, count, offset));
    }
  });
}

BOOST_AUTO_TEST_CASE(ties_across_partitions_keep_source_order) {
  for_seeds(12, [&](Random& random) {
    const RandomDatabase stored(random, 150);
    stored.load_into(*this);
    const Rows rows = stored.scan(0);
    for (int round = 0; round < 4; ++round) {
      const std::vector<Ordering> keys{random_ordering(random, 1 + random.below(2)),
                                       random_ordering(random, 3 + random.below(2))};
      const std::string sql = "SELECT * FROM a" + order_by(stored.tables[0], keys);
      const size_t count = random.below(40);
      const size_t offset = random.pick({0, 3, 140});
      check_in_order(sql, sorted(rows, keys));
      check_in_order(sql + limit(count, offset), limited(sorted(rows, keys), count, offset));
      check_in_order("SELECT * FROM a" + limit(count, offset), limited(rows, count, offset));
    }
  });
}

BOOST_AUTO_TEST_CASE(a_sorted_table_can_be_ordered_with_or_against_its_stored_order) {
  for_seeds(1, [&](Random& random) {
    Table table(400);
    for (const char* name : {"k0", "k1"})
      table.add(name, types::int32,
                [&](size_t) { return random.or_null(integer(random.below(6))); });
    for (const size_t writes : {1, 3}) {
      start();
      load("t", table, "SORTED BY (k0, k1)", writes);
      for (const Ordering first : {Ordering{1}, {1, true, false}, {1, false, true}}) {
        const std::vector<Ordering> keys{first, {2}};
        check_in_order("SELECT * FROM t" + order_by(table, keys), sorted(table.rows, keys));
        check_in_order("SELECT * FROM t" + order_by(table, keys) + limit(70, 5),
                       limited(sorted(table.rows, keys), 70, 5));
      }
    }
  });
}

BOOST_AUTO_TEST_CASE(union_all_gives_one_side_after_the_other_in_their_common_types) {
  for_seeds(8, [&](Random& random) {
    const RandomDatabase stored(random, 120);
    stored.load_into(*this);
    Rows rows = stored.scan(0);
    for (const Row& row : stored.scan(1)) rows.push_back(row);
    const std::string sql = "SELECT * FROM a UNION ALL SELECT * FROM b";
    const Ordering key = random_ordering(random, 1 + random.below(4));
    const Expression where = random_condition(random, stored.tables[0], {"day", "sym", "k"}, 1);
    check_in_order(sql, rows);
    check_in_order(sql + order_by(stored.tables[0], {key}) + limit(90, 10),
                   limited(sorted(rows, {key}), 90, 10));
    check_in_order("SELECT * FROM (" + sql + ") u WHERE " + where.sql, filtered(rows, where));
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::model
