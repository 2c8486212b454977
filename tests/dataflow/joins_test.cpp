#include <cmath>
#include <map>

#include <boost/test/unit_test.hpp>

#include "dataflow/exec/operator.hpp"
#include "tests/model/database.hpp"
#include "tests/model/operators.hpp"
#include "tests/support/sql.hpp"

namespace weft::model {
namespace {

using Matches = std::function<bool(const Row&, const Row&)>;

const std::map<Join, std::string> kinds{{Join::inner, "INNER"}, {Join::left, "LEFT"},
                                        {Join::right, "RIGHT"}, {Join::full, "FULL"},
                                        {Join::semi, "SEMI"},   {Join::anti, "ANTI"}};

std::string join_sql(Join kind, const std::string& on) {
  return "SELECT * FROM l " + kinds.at(kind) + " JOIN r ON " + on;
}

bool equal(const Value& left, const Value& right) { return !left.is_null() && left == right; }
bool less(const Value& left, const Value& right) { return !right.is_null() && left < right; }

bool same_key(const Row& left, const Row& right) { return equal(left[1], right[1]); }

/// `id`, then columns `k0`, `k1`, ... that hold one of `keys`, then a small `v`.
Table keyed_table(Random& random, size_t rows, const std::vector<Type>& key_types,
                  const Rows& keys) {
  std::vector<size_t> chosen(rows);
  for (size_t& key : chosen) key = random.below(keys.size());
  Table table(rows);
  for (size_t k = 0; k < key_types.size(); ++k)
    table.add("k" + std::to_string(k), key_types[k],
              [&](size_t row) { return keys[chosen[row]][k]; });
  return table.add("v", types::int32,
                   [&](size_t) { return random.or_null(integer(random.below(10))); });
}

/// Each key differs from an earlier one in a single column, so that every column matters.
Rows random_keys(Random& random, const std::vector<Type>& key_types, size_t count) {
  Rows keys(1);
  for (const Type type : key_types) keys[0].push_back(random.value(type));
  while (keys.size() < count) {
    Row key = random.pick(keys);
    const size_t k = random.below(key.size());
    key[k] = random.value(key_types[k]);
    keys.push_back(std::move(key));
  }
  return keys;
}

/// A join whose condition includes `same_key`, with one pair of nested loops for each key.
Rows joined_by_key(Table left, Join kind, Table right, const Matches& matches) {
  std::map<Value, std::pair<Rows, Rows>> by_key;
  for (Row& row : left.rows) by_key[row[1]].first.push_back(std::move(row));
  for (Row& row : right.rows) by_key[row[1]].second.push_back(std::move(row));
  Rows result;
  for (auto& [key, sides] : by_key) {
    std::tie(left.rows, right.rows) = std::move(sides);
    for (Row& row : joined(left, kind, right, matches)) result.push_back(std::move(row));
  }
  return result;
}

struct Fixture {
  void load(Table left, Table right, const std::string& left_clauses = "",
            const std::string& right_clauses = "", const std::string& scheme = "HASH(5)") {
    l = std::move(left);
    r = std::move(right);
    database.start(scheme);
    database.load("l", l, left_clauses);
    database.load("r", r, right_clauses);
  }

  /// Checks every kind of join.
  void check(const std::string& on, const Matches& matches) {
    for (const auto& [kind, word] : kinds)
      database.check_in_any_order(join_sql(kind, on), joined(l, kind, r, matches));
    for (const Join kind : {Join::semi, Join::anti}) {
      database.check_in_any_order(
          "SELECT * FROM r " + kinds.at(kind) + " JOIN l ON " + on,
          joined(r, kind, l, [&](const Row& a, const Row& b) { return matches(b, a); }));
    }
  }

  void check_all_keys(size_t count) {
    std::string on = "l.k0 = r.k0";
    for (size_t k = 1; k < count; ++k)
      on += " AND l.k" + std::to_string(k) + " = r.k" + std::to_string(k);
    check(on, [&](const Row& left, const Row& right) {
      for (size_t k = 1; k <= count; ++k) {
        if (!equal(left[k], right[k])) return false;
      }
      return true;
    });
  }

  Database database;
  Table l{0};
  Table r{0};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(joins_test, Fixture)

BOOST_AUTO_TEST_CASE(keys_of_every_type_match_their_equals_and_null_matches_nothing) {
  for (const Type type : column_types()) {
    for_seeds(1, [&](Random& random) {
      const Rows keys = random_keys(random, {type}, 60);
      const Table left = keyed_table(random, 90, {type}, keys);
      load(left, keyed_table(random, 50, {type}, keys));
      check_all_keys(1);
    });
  }
}

BOOST_AUTO_TEST_CASE(keys_of_several_columns_match_only_in_all_of_them) {
  for_seeds(20, [&](Random& random) {
    std::vector<Type> key_types(random.pick({2, 2, 3, 9}));
    for (Type& type : key_types) type = random.pick(column_types());
    const Rows keys = random_keys(random, key_types, 60);
    const Table left = keyed_table(random, 120, key_types, keys);
    load(left, keyed_table(random, random.pick({0, 1, 60, 60}), key_types, keys));
    check_all_keys(key_types.size());
  });
}

BOOST_AUTO_TEST_CASE(keys_meet_across_widths_however_the_tables_are_partitioned) {
  for_seeds(16, [&](Random& random) {
    const bool is_text = random.one_in(3);
    const Type narrow = is_text ? types::symbol : types::int32;
    const Type wide = is_text ? types::string : types::int64;
    Rows keys = random_keys(random, {narrow}, 25);
    Table left = keyed_table(random, 100, {narrow}, keys);
    // These would match if they were cut to 32 bits.
    for (size_t k = 0; !is_text && k < 10; ++k)
      keys.push_back({integer(keys[k][0].integer + (Int128{1} << 32))});
    Table right = keyed_table(random, 60, {wide}, keys);
    if (random.one_in(2)) std::swap(left, right);
    const std::string left_clauses =
        random.pick({"", "PARTITIONED BY k0", "PARTITIONED BY k0 SORTED BY v"});
    const std::string right_clauses =
        random.pick({"SORTED BY k0", "PARTITIONED BY k0", "PARTITIONED BY k0"});
    load(left, right, left_clauses, right_clauses, random.pick({"VALUE", "HASH(5)"}));
    check_all_keys(1);
  });
}

BOOST_AUTO_TEST_CASE(conditions_beside_the_keys_decide_matches_and_where_decides_rows) {
  for_seeds(8, [&](Random& random) {
    const Rows keys = random_keys(random, {types::int32}, 30);
    const Table left = keyed_table(random, 80, {types::int32}, keys);
    const std::string clauses = random.pick({"", "PARTITIONED BY k0", "PARTITIONED BY v"});
    load(left, keyed_table(random, 40, {types::int32}, keys), clauses, clauses);
    const Value five = integer(5);
    check("l.k0 = r.k0 AND l.v < r.v",
          [](const Row& a, const Row& b) { return same_key(a, b) && less(a[2], b[2]); });
    check("l.k0 = r.k0 AND l.v < 5",
          [&](const Row& a, const Row& b) { return same_key(a, b) && less(a[2], five); });
    check("r.k0 = l.k0 AND r.v < 5",
          [&](const Row& a, const Row& b) { return same_key(a, b) && less(b[2], five); });
    check("l.k0 = r.k0 OR l.v = r.v",
          [](const Row& a, const Row& b) { return same_key(a, b) || equal(a[2], b[2]); });
    check("l.id = r.id + 7 AND l.v < r.v", [](const Row& a, const Row& b) {
      return a[0].integer == b[0].integer + 7 && less(a[2], b[2]);
    });

    Table both_sides(0);
    both_sides.schema = {{"l.id", types::int64}, {"l.k0", types::int32}, {"l.v", types::int32},
                         {"r.id", types::int64}, {"r.k0", types::int32}, {"r.v", types::int32}};
    const Rows inner = joined(l, Join::inner, r, same_key);
    both_sides.rows = joined(l, Join::full, r, same_key);
    for (int round = 0; round < 10; ++round) {
      const Expression where =
          random_condition(random, both_sides, field_names(both_sides.schema), round % 3);
      for (const Join kind : {Join::left, Join::right, Join::full}) {
        database.check_in_any_order(join_sql(kind, "l.k0 = r.k0 WHERE " + where.sql),
                                    filtered(joined(l, kind, r, same_key), where));
      }
      database.check_in_any_order("SELECT * FROM l, r WHERE l.k0 = r.k0 AND " + where.sql,
                                  filtered(inner, where));
    }
  });
}

BOOST_AUTO_TEST_CASE(null_matches_null_where_the_keys_are_not_distinct) {
  for_seeds(4, [&](Random& random) {
    const std::vector<Type> key_types{random.pick(column_types()), types::int32};
    Rows keys = random_keys(random, key_types, 12);
    keys.insert(keys.end(), {{Value{}, integer(1)}, {Value{}, Value{}}});
    const Table left = keyed_table(random, 70, key_types, keys);
    const std::string clauses = random.pick({"", "PARTITIONED BY k1"});
    load(left, keyed_table(random, 40, key_types, keys), clauses, clauses);
    check("l.k0 IS NOT DISTINCT FROM r.k0 AND l.k1 = r.k1",
          [](const Row& a, const Row& b) { return a[1] == b[1] && equal(a[2], b[2]); });
    check("l.k1 IS NOT DISTINCT FROM r.k1",
          [](const Row& a, const Row& b) { return a[2] == b[2]; });
  });
}

BOOST_AUTO_TEST_CASE(inequalities_of_every_type_match_what_a_comparison_does) {
  for (const Type type : column_types()) {
    for_seeds(1, [&](Random& random) {
      const Rows keys = random_keys(random, {type, type}, 40);
      const Table left = keyed_table(random, 60, {type, type}, keys);
      load(left, keyed_table(random, 40, {type, type}, keys));
      check("l.v = r.v AND r.k0 >= l.k0 AND r.k0 < l.k1", [](const Row& a, const Row& b) {
        return equal(a[3], b[3]) && (less(a[1], b[1]) || equal(a[1], b[1])) && less(b[1], a[2]);
      });
      check("l.k0 > r.k0 AND l.k0 <= r.k1", [](const Row& a, const Row& b) {
        return less(b[1], a[1]) && (less(a[1], b[2]) || equal(a[1], b[2]));
      });
      // With one row for each key, there is nothing to search.
      check("l.id = r.id AND r.k0 >= l.k0 AND r.k0 < l.k1", [](const Row& a, const Row& b) {
        return equal(a[0], b[0]) && (less(a[1], b[1]) || equal(a[1], b[1])) && less(b[1], a[2]);
      });
      check("l.id = r.id AND r.k0 > l.k0 AND r.k1 <= l.k1", [](const Row& a, const Row& b) {
        return equal(a[0], b[0]) && less(a[1], b[1]) && (less(b[2], a[2]) || equal(b[2], a[2]));
      });
    });
  }
}

BOOST_AUTO_TEST_CASE(a_bound_on_a_difference_holds_to_the_ends_of_the_type) {
  for (const Type type : {types::int32, types::int64, types::time(3), types::timestamp(3)}) {
    for (const Int128 start : {value_range(type).least, value_range(type).greatest - 21}) {
      Table table(21);
      table.add("k0", type, [&](size_t row) { return integer(start + row); });
      load(table, table);
      const std::string three = type.is_number() ? "3" : "INTERVAL 3 MILLISECOND";
      const std::string on = "l.k0 - r.k0 <= " + three + " AND r.k0 - l.k0 < " + three;
      CHECK_CONTAINS(database.explain(join_sql(Join::inner, on)), "sorted by");
      check(on, [](const Row& a, const Row& b) {
        return a[1].integer - b[1].integer <= 3 && b[1].integer - a[1].integer < 3;
      });
    }
  }
  Table table(40);
  table.add("k0", types::float64, [](size_t row) { return real(0.1 * static_cast<double>(row)); });
  load(table, table);
  check("abs(l.k0 - r.k0) <= 0.3",
        [](const Row& a, const Row& b) { return std::abs(a[1].real - b[1].real) <= 0.3; });
}

BOOST_AUTO_TEST_CASE(ranges_and_alternatives_do_not_try_every_pair) {
  load(Table(500), Table(0));
  database.query(
      "CREATE TABLE big (k LONG); INSERT INTO big SELECT p.id * 500 + q.id FROM l p, l q");
  constexpr int64_t rows = int64_t{500} * 500;
  for (const auto& [join, count] :
       std::map<std::string, int64_t>{{"JOIN big q ON q.k BETWEEN p.k - 1 AND p.k", 2 * rows - 1},
                                      {"JOIN big q ON p.k BETWEEN q.k - 1 AND q.k", 2 * rows - 1},
                                      {"JOIN big q ON abs(p.k - q.k) <= 1", 3 * rows - 2},
                                      {"JOIN big q ON p.k = q.k OR p.k = q.k + 1", 2 * rows - 1},
                                      {"SEMI JOIN big q ON p.k < q.k", rows - 1},
                                      {"ANTI JOIN big q ON p.k % 2 = q.k % 2 AND p.k <> q.k", 0}}) {
    database.check_in_order("SELECT count(*) FROM big p " + join, {{integer(count)}});
  }
}

BOOST_AUTO_TEST_CASE(the_matches_of_one_row_may_span_several_batches) {
  Table left(5);
  left.add("k0", types::int32, [](size_t row) { return integer(row % 3); });
  Table right(2 * batch_rows + 100);
  right.add("k0", types::int32, [](size_t row) { return integer(row < batch_rows ? 0 : 1); });
  load(left, right);
  check_all_keys(1);
  // A row whose only match comes early, late or never must be kept exactly once.
  for (const size_t step : {size_t{0}, batch_rows / 2 + 24, 2 * batch_rows + 90}) {
    check("l.k0 = r.k0 AND r.id - l.id * " + std::to_string(step) + " BETWEEN 0 AND 1",
          [&](const Row& a, const Row& b) {
            const Int128 gap = b[0].integer - a[0].integer * step;
            return same_key(a, b) && gap >= 0 && gap <= 1;
          });
  }
}

BOOST_AUTO_TEST_CASE(a_large_table_joins_a_small_one_from_either_side) {
  for (const char* clauses : {"", "PARTITIONED BY k0", "PARTITIONED BY v"})
    for_seeds(1, [&](Random& random) {
      const Rows keys = random_keys(random, {types::int64}, 3'000);
      const Table large = keyed_table(random, 10'500, {types::int64}, keys);
      const Table small = keyed_table(random, 20, {types::int64}, keys);
      load(large, small, clauses, "PARTITIONED BY k0");
      check_all_keys(1);
      check("l.k0 = r.k0 AND l.v < r.v",
            [](const Row& a, const Row& b) { return same_key(a, b) && less(a[2], b[2]); });
      check("l.id BETWEEN r.id * 100 AND r.id * 101 AND l.v + r.v = 9",
            [](const Row& a, const Row& b) {
              return a[0].integer >= b[0].integer * 100 && a[0].integer <= b[0].integer * 101 &&
                     !a[2].is_null() && equal(b[2], integer(9 - a[2].integer));
            });
      CHECK_CONTAINS(database.explain("SELECT * FROM r ANTI JOIN l ON l.v = r.v"), "its left side");
      database.check_in_any_order("SELECT * FROM r JOIN l ON l.k0 = r.k0",
                                  joined(r, Join::inner, l, same_key));
    });
}

BOOST_AUTO_TEST_CASE(sorted_tables_lose_no_match_at_the_edge_of_a_band) {
  for (const auto& [narrow, wide] :
       {std::pair{types::int32, types::int64}, {types::symbol, types::string}}) {
    for_seeds(1, [&, narrow = narrow, wide = wide](Random& random) {
      const auto draw = [&](size_t rows, Type type, size_t first_key) {
        Table table(rows);
        table.add("k0", type, [&](size_t) {
          const size_t key = first_key + random.below(15'000);
          return random.one_in(500)      ? Value{}
                 : type.is(Family::text) ? text(std::to_string(key))
                                         : integer(key);
        });
        return table;
      };
      const Table left = draw(13'000, narrow, 0);
      load(left, draw(19'000, wide, 500), "SORTED BY k0", "SORTED BY k0");
      CHECK_CONTAINS(database.explain("SELECT * FROM l JOIN r ON l.k0 = r.k0"), "band");
      for (const Join kind : {Join::inner, Join::full, Join::anti}) {
        database.check_in_any_order(join_sql(kind, "l.k0 = r.k0"),
                                    joined_by_key(l, kind, r, same_key));
      }
      database.check_in_any_order("SELECT * FROM l LEFT JOIN r ON l.k0 = r.k0 AND l.id < r.id",
                                  joined_by_key(l, Join::left, r, [](const Row& a, const Row& b) {
                                    return same_key(a, b) && a[0] < b[0];
                                  }));
    });
  }
}

BOOST_AUTO_TEST_CASE(distinct_keys_match_whether_they_are_dense_or_sparse) {
  for (const int64_t stride : {int64_t{1}, int64_t{1'000'003}, int64_t{1} << 50}) {
    Table left(batch_rows + 100);
    left.add("k0", types::int64,
             [&](size_t row) { return integer((Int128{row * 37 % 101} - 50) * stride); });
    Table right(30);
    right.add("k0", types::int64,
              [&](size_t row) { return integer((2 * Int128{row} - 30) * stride); });
    load(left, right);
    check_all_keys(1);
  }
}

BOOST_AUTO_TEST_CASE(a_cross_join_gives_every_pair) {
  for (const auto& [left_rows, right_rows] :
       {std::pair{0, 3}, {3, 0}, {1, 1}, {90, 100}, {2, batch_rows + 1}}) {
    load(Table(left_rows), Table(right_rows), "PARTITIONED BY id");
    database.check_in_any_order(
        "SELECT * FROM l CROSS JOIN r",
        joined(l, Join::inner, r, [](const Row&, const Row&) { return true; }));
  }
}

BOOST_AUTO_TEST_CASE(sides_too_large_to_broadcast_are_shuffled_to_the_same_pairs) {
  load(Table(750), Table(0));
  database.query(
      "CREATE TABLE big (k LONG, low INT) PARTITIONED BY low;"
      "INSERT INTO big SELECT p.id * 750 + q.id, q.id FROM l p CROSS JOIN l q");
  const std::string sql =
      "SELECT count(*), count(q.k), sum(p.k), min(p.k - q.k), max(p.k - q.k) "
      "FROM big p LEFT JOIN big q ON CAST(p.k AS INT) = q.k + 10";
  CHECK_CONTAINS(database.explain(sql), "shuffle by HASH");
  constexpr int64_t rows = int64_t{750} * 750;
  database.check_in_order(sql, {{integer(rows), integer(rows - 10), integer(rows * (rows - 1) / 2),
                                 integer(10), integer(10)}});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::model
