#include <algorithm>
#include <cmath>
#include <map>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/model/database.hpp"
#include "tests/model/random.hpp"
#include "tests/plugins/built_plugins.hpp"

namespace weft::model {
namespace {

struct Probed : Database {
  explicit Probed(const Options& options = {.threads = 2}) : Database(options) {
    session().run(test::load_plugin("test_probes"));
    start();
  }
};

/// The columns id, k, j and v. Each k is one of `keys`.
Table keyed_table(Random& random, size_t rows, Type type, const Values& keys) {
  return Table(rows)
      .add("k", type, [&](size_t) { return random.pick(keys); })
      .add("j", types::int32, [&](size_t) { return random.or_null(integer(random.below(3))); })
      .add("v", types::int32, [&](size_t) { return random.or_null(integer(random.below(4))); });
}

Values integers(int first, int end) {
  Values values{Value{}};
  for (int value = first; value < end; ++value) values.push_back(integer(value));
  return values;
}

/// What `trace` gives for inputs that are partitioned by k, or by k and j, and ordered by v.
Rows traced(const std::vector<Table>& inputs, size_t key_count) {
  std::map<Row, Row> ids;
  for (size_t input = 0; input < inputs.size(); ++input) {
    std::multimap<Value, const Row*> by_v;
    for (const Row& row : inputs[input].rows) by_v.emplace(row[3], &row);
    for (const auto& [v, row] : by_v) {
      Row& lists = ids[Row(&(*row)[1], &(*row)[1 + key_count])];
      lists.resize(inputs.size(), text(""));
      lists[input].text += to_text(row->front()) + ' ';
    }
  }
  Rows rows;
  for (const auto& [key, lists] : ids) {
    Row& row = rows.emplace_back(key);
    row.insert(row.end(), lists.begin(), lists.end());
  }
  return rows;
}

std::string trace_of(size_t input_count, size_t key_count) {
  std::string sql = "SELECT * FROM trace(";
  for (size_t i = 0; i < input_count; ++i)
    sql += fmt::format(" ON t{} PARTITION BY k{} ORDER BY v", i, key_count == 2 ? ", j" : "");
  return sql + ')';
}

void load_all(Database& db, const std::vector<Table>& tables, const std::string& clauses = "") {
  for (size_t i = 0; i < tables.size(); ++i) db.load(fmt::format("t{}", i), tables[i], clauses, 2);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cogroup_test, Probed)

BOOST_AUTO_TEST_CASE(each_key_of_any_type_is_one_call_with_the_absent_sides_empty) {
  for_seeds(1, [&](Random& random) {
    for (const Type type : column_types()) {
      const Values keys = random.values(type, 12);
      std::vector<Table> tables;
      for (size_t left = 1 + random.below(3); left > 0; --left)
        tables.push_back(keyed_table(random, random.pick({0, 5, 30, 90}), type, keys));
      start();
      load_all(*this, tables);
      for (const size_t key_count : {1, 2})
        check_in_any_order(trace_of(tables.size(), key_count), traced(tables, key_count));
    }
  });
}

BOOST_AUTO_TEST_CASE(sixty_four_inputs_are_cogrouped_and_one_more_is_refused) {
  for_seeds(1, [&](Random& random) {
    std::vector<Table> tables;
    while (tables.size() < 65)
      tables.push_back(keyed_table(random, random.below(8), types::int32, integers(0, 9)));
    load_all(*this, tables);
    tables.pop_back();
    check_in_any_order(trace_of(64, 1), traced(tables, 1));
    CHECK_CONTAINS(test::failure_of(session(), trace_of(65, 1)), "limit of 64");
  });
}

BOOST_AUTO_TEST_CASE(nans_are_one_key_as_are_the_zeros_with_or_without_a_shuffle) {
  const Values keys{{}, real(0.0), real(-0.0), real(std::nan("")), real(-std::nan("1")), real(1)};
  for_seeds(1, [&](Random& random) {
    for (const size_t rows : {60, 51'000}) {
      const std::vector tables{keyed_table(random, rows, types::float64, keys),
                               keyed_table(random, 40, types::float32, keys)};
      start("HASH(3)");
      load_all(*this, tables, "PARTITIONED BY id");
      // Ties would come in the order of the partitions, so the ids settle them.
      check_in_any_order(
          "SELECT * FROM trace(ON t0 PARTITION BY k ORDER BY v, id"
          " ON t1 PARTITION BY k ORDER BY v, id)",
          traced(tables, 1));
    }
  });
}

BOOST_AUTO_TEST_CASE(keys_of_two_columns_meet_across_a_shuffle) {
  for_seeds(1, [&](Random& random) {
    for (const Type type : {types::string, types::float64}) {
      const Values keys = random.values(type, 400);
      const std::vector tables{keyed_table(random, 30'000, type, keys),
                               keyed_table(random, 21'000, type, keys)};
      start("HASH(3)");
      load_all(*this, tables, "PARTITIONED BY id");
      const std::string sql =
          "SELECT * FROM trace(ON t0 PARTITION BY k, j ORDER BY v, id"
          " ON t1 PARTITION BY k, j::LONG ORDER BY v, id)";
      CHECK_CONTAINS(explain(sql), "shuffle");
      check_in_any_order(sql, traced(tables, 2));
    }
  });
}

BOOST_AUTO_TEST_CASE(int_meets_long_in_place_only_where_the_tables_are_aligned_on_the_key) {
  for_seeds(1, [&](Random& random) {
    for (const size_t rows : {200, 51'000}) {
      const std::vector tables{keyed_table(random, rows, types::int32, integers(-20, 300)),
                               keyed_table(random, rows / 20, types::int64, integers(0, 400))};
      start("HASH(5)");
      load_all(*this, tables, "PARTITIONED BY k");
      load("by_id", tables[1], "PARTITIONED BY id");
      const Rows expected = traced(tables, 1);
      check_in_any_order(trace_of(2, 1), expected);
      BOOST_TEST(explain(trace_of(2, 1)).find("shuffle") == std::string::npos);
      const std::string unaligned =
          "SELECT * FROM trace(ON t0 PARTITION BY k ORDER BY v"
          " ON by_id PARTITION BY k ORDER BY v, id)";
      check_in_any_order(unaligned, expected);
      BOOST_TEST((explain(unaligned).find("shuffle") != std::string::npos) == (rows > 50'000));
    }
  });
}

BOOST_AUTO_TEST_CASE(a_partition_that_only_one_table_has_is_still_called) {
  for_seeds(3, [&](Random& random) {
    const std::vector tables{
        keyed_table(random, random.below(2) * 30, types::int32, integers(0, 4)),
        keyed_table(random, 30, types::int64, integers(2, 6)),
        keyed_table(random, 3, types::int32, integers(5, 9))};
    start("VALUE");
    load_all(*this, tables, "PARTITIONED BY k");
    for (const size_t key_count : {1, 2})
      check_in_any_order(trace_of(3, key_count), traced(tables, key_count));
  });
}

BOOST_AUTO_TEST_CASE(what_holds_for_the_first_input_alone_saves_no_later_sort) {
  for_seeds(2, [&](Random& random) {
    for (const char* scheme : {"", "VALUE", "HASH(2)"}) {
      std::vector tables{keyed_table(random, 40, types::int32, integers(0, 4)),
                         keyed_table(random, 40, types::int32, integers(0, 4))};
      start(scheme);
      load_all(*this, tables, *scheme ? "PARTITIONED BY k" : "");
      std::erase_if(tables[0].rows, [](const Row& row) { return row[1] != integer(2); });
      Rows expected = traced(tables, 2);
      std::ranges::stable_sort(expected, {}, [](const Row& row) { return row[1]; });
      check_in_order(
          "SELECT * FROM trace(ON (SELECT * FROM t0 WHERE k = 2) PARTITION BY k, j ORDER BY v"
          " ON t1 PARTITION BY k, j ORDER BY v) ORDER BY j, k",
          expected);
    }
  });
}

BOOST_AUTO_TEST_CASE(a_key_of_more_than_one_chunk_is_read_whole_by_spans) {
  Table table(140'000);
  table.add("k", types::int32, [](size_t row) { return integer(row < 3 ? row : 1); })
      .add("v", types::int32, [](size_t row) { return row % 7 ? integer(row % 1000) : Value{}; });
  load("t", table, "", 3);
  Rows expected;
  for (const int key : {0, 1, 2}) {
    int64_t place = 0;
    Int128 sum = 0;
    int64_t nulls = 0;
    for (const Row& row : table.rows) {
      if (row[1].integer != key) continue;
      nulls += row[2].is_null();
      sum += row[2].integer * place++;
    }
    expected.push_back({integer(key), integer(sum), integer(nulls), integer(key == 1)});
  }
  check_in_any_order("SELECT * FROM by_spans(ON t PARTITION BY k ORDER BY id)", expected);
  check_in_order(
      "SELECT count(*), min(id - n), max(id - n) FROM numbered(ON t PARTITION BY k ORDER BY id)"
      " WHERE id > 2",
      {{integer(139'997), integer(2), integer(2)}});
}

BOOST_AUTO_TEST_CASE(every_instance_sees_a_dimension_whole_and_in_its_order) {
  for_seeds(4, [&](Random& random) {
    const Values keys = random.values(types::string, 20);
    const Table facts = keyed_table(random, 300, types::string, keys);
    const Table names = keyed_table(random, random.pick({0, 25, 25}), types::symbol, keys);
    start("HASH(4)");
    load("facts", facts, "PARTITIONED BY id");
    load("names", names, "PARTITIONED BY id");
    Rows expected = facts.rows;
    for (Row& row : expected) {
      row.emplace_back();
      for (const Row& name : names.rows) row.back() = name[1] == row[1] ? name[0] : row.back();
    }
    for (const char* inputs : {"ON facts ON names DIMENSION ORDER BY id DESC",
                               "ON names DIMENSION ORDER BY id DESC ON facts PARTITION BY ANY",
                               "ON facts PARTITION BY j ON names DIMENSION ORDER BY id DESC"})
      check_in_any_order(fmt::format("SELECT * FROM lookup({})", inputs), expected);
  });
}

BOOST_AUTO_TEST_CASE(partition_by_1_makes_one_key_of_all_the_partitions) {
  start("HASH(3)");
  load("t", Table(5), "PARTITIONED BY id");
  check_in_order(
      "SELECT * FROM trace(ON t AS a PARTITION BY 1 ORDER BY id DESC"
      " ON (SELECT * FROM t WHERE id > 9) AS b PARTITION BY 1 ON t AS c DIMENSION ORDER BY id)",
      {{text("4 3 2 1 0 "), text(""), text("0 1 2 3 4 ")}});
}

BOOST_AUTO_TEST_CASE(nested_calls_give_the_same_rows_on_any_threads_and_workers) {
  for_seeds(1, [&](Random& random) {
    const Table table = keyed_table(random, 52'000, types::int32, integers(0, 5'000));
    std::map<Value, int64_t> sizes;
    std::map<Value, Int128> sums;
    for (const Row& row : table.rows) {
      for (int turn = 0; turn < row[3].integer; ++turn) sums[row[2]] += sizes[row[1]]++ * turn;
    }
    Rows expected;
    for (const auto& [j, sum] : sums) expected.push_back({j, integer(sum)});
    std::vector<Rows> instances;
    for (const Options& options : {Options{.threads = 1}, {.threads = 3}, {.workers = 2}}) {
      Probed db(options);
      db.start("HASH(3)");
      db.load("t", table, "PARTITIONED BY id");
      db.check_in_any_order(
          "SELECT * FROM total(ON (SELECT j, n * turn AS v FROM numbered("
          "ON repeated(ON t PARTITION BY ANY TIMES(v)) PARTITION BY k ORDER BY id, turn))"
          " PARTITION BY j)",
          expected);
      instances.push_back(db.query("SELECT * FROM tally(ON t PARTITION BY k)"));
      check_equal(instances.back(), instances.front(), "the instances");
    }
  });
}

BOOST_AUTO_TEST_CASE(each_instance_begins_and_drains_once) {
  start("VALUE");
  load("t", Table(6).add("k", types::int32, [](size_t row) { return integer(row / 4); }),
       "PARTITIONED BY k");
  for (const char* input : {"t", "t PARTITION BY ANY", "t PARTITION BY k"}) {
    BOOST_TEST(test::answer(session(), fmt::format("SELECT * FROM tally(ON {})", input)) ==
               "4|1|1; 2|1|1");
  }
  BOOST_TEST(test::answer(session(), "SELECT * FROM tally(ON t PARTITION BY 1)") == "6|1|1");
}

BOOST_AUTO_TEST_CASE(an_input_with_no_rows_is_drained_once) {
  load("whole", Table(0));
  for (const char* scheme : {"VALUE", "HASH(4)", "RANGE(0, 5, 10)"}) {
    start(scheme);
    load("parted", Table(0), "PARTITIONED BY id");
    load("one", Table(1), "PARTITIONED BY id");
    for (const char* input :
         {"d1.whole", "parted", "(SELECT * FROM one WHERE id = 7)", "(SELECT * FROM one LIMIT 0)",
          "(SELECT * FROM one WHERE id * id = 2)", "(SELECT * FROM one WHERE false)"}) {
      for (const char* how : {"", "PARTITION BY id", "PARTITION BY id + 1", "PARTITION BY 1",
                              "ON parted DIMENSION", "PARTITION BY id ON parted PARTITION BY id"}) {
        check_in_order(fmt::format("SELECT * FROM tally(ON {} AS a {})", input, how),
                       {{integer(0), integer(1), integer(1)}});
      }
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::model
