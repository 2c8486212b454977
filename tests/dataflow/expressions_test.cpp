#include <algorithm>
#include <chrono>

#include <boost/test/unit_test.hpp>

#include "dataflow/exec/operator.hpp"
#include "tests/model/database.hpp"
#include "tests/model/operators.hpp"

namespace weft::model {
namespace {

constexpr int64_t day_ms = 86'400'000;

/// `n` is small, so that not all arithmetic on the table overflows.
Table numbers(Random& random, size_t rows) {
  Table table(rows);
  for (const Field& field : Schema{{"i8", types::int8},
                                   {"i16", types::int16},
                                   {"i32", types::int32},
                                   {"i64", types::int64},
                                   {"x", types::float64},
                                   {"y", types::float64},
                                   {"s", types::string},
                                   {"sym", types::symbol},
                                   {"flag", types::boolean}}) {
    table.add(field.name, field.type, [&](size_t) { return random.value(field.type); });
  }
  return table.add("n", types::int32, [&](size_t) { return integer(random.between(-3, 40)); });
}

/// Random well-typed expressions over `numbers`.
class Grammar {
 public:
  Grammar(Random& random, const Table& table) : random_(random), table_(table) {}

  Expression any(int depth) {
    return of(random_.pick({Family::integer, Family::integer, Family::floating, Family::text,
                            Family::boolean}),
              depth);
  }

 private:
  Expression of(Family family, int depth) {
    if (depth == 0) return leaf(family);
    if (family == Family::boolean) return condition(depth - 1);
    const Expression left = of(family, depth - 1);
    const Expression right = of(family, static_cast<int>(random_.below(depth)));
    if (random_.one_in(4)) return case_when(of(Family::boolean, depth - 1), left, right);
    if (random_.one_in(6)) return coalesce(left, right);
    if (family == Family::text) return cast_to(of(Family::integer, depth - 1), types::string);
    if (random_.one_in(8)) return negative(left);
    if (random_.one_in(5)) {
      const Type type = family == Family::floating ? types::float64 : integer_type();
      return cast_to(of(random_.pick({Family::integer, Family::floating}), depth - 1), type);
    }
    if (family == Family::floating)
      return arithmetic(left, random_.pick({"+", "-", "*", "/"}), right);
    return arithmetic(left, random_.pick({"+", "-", "*", "//", "%"}), right);
  }

  Expression condition(int depth) {
    if (random_.one_in(2)) {
      const Expression left = of(Family::boolean, depth);
      const Expression right = of(Family::boolean, depth);
      if (random_.one_in(5)) return negation(left);
      return random_.one_in(2) ? both(left, right) : either(left, right);
    }
    const Family family = random_.pick({Family::integer, Family::floating, Family::text});
    const Expression left = of(family, depth);
    if (random_.one_in(6)) return is_null(left);
    if (random_.one_in(4)) return in_list(left, random_.values(left.type, 1 + random_.below(9)));
    const Expression right = of(family, depth);
    return comparison(left, random_.pick({"=", "<>", "<", "<=", ">", ">="}), right);
  }

  Expression leaf(Family family) {
    if (family == Family::boolean) return column(table_, "flag");
    const Expression read = column(table_, family == Family::text ? random_.pick({"s", "sym"})
                                           : family == Family::floating
                                               ? random_.pick({"x", "y"})
                                               : random_.pick({"i8", "i16", "i32", "i64", "n"}));
    return random_.one_in(4) ? constant(random_.value(read.type), read.type) : read;
  }

  Type integer_type() {
    return random_.pick({types::int8, types::int16, types::int32, types::int64});
  }

  Random& random_;
  const Table& table_;
};

/// Where the model overflows the query must fail, and once those rows are kept away from the
/// expression, by a filter or by CASE, it must not.
void check_expression(Database& database, const Table& table, const Expression& expression) {
  Rows passing;
  Rows guarded;
  Values failing;
  for (const Row& row : table.rows) {
    try {
      passing.push_back({row[0], expression.of(row)});
      guarded.push_back(passing.back());
    } catch (const OutOfRange&) {
      failing.push_back(row[0]);
      guarded.push_back({row[0], {}});
    }
  }
  const std::string query = "SELECT id, " + expression.sql + " FROM t";
  if (failing.empty()) return database.check_in_order(query, passing);
  const std::string guard = "id NOT IN (" + literals(failing, types::int64) + ')';
  database.check_fails(query, "out of range");
  database.check_in_order(query + " WHERE " + guard, passing);
  database.check_in_order(
      "SELECT id, CASE WHEN " + guard + " THEN " + expression.sql + " END FROM t", guarded);
}

std::chrono::year_month_day civil(Int128 days) {
  return std::chrono::sys_days{std::chrono::days{days}};
}

int64_t days_of(std::chrono::year_month_day date) {
  return std::chrono::sys_days{date}.time_since_epoch().count();
}

Int128 months_later(Int128 days, Int128 count) {
  const auto date = civil(days) + std::chrono::months{count};
  return days_of(date.ok() ? date : date.year() / date.month() / std::chrono::last);
}

Int128 rounded_down(Int128 value, Int128 step) { return value - (value % step + step) % step; }

/// SQL over columns `p` and `q`, and what it gives for two values that are not NULL.
struct Formula {
  std::string sql;
  Int128 (*of)(Int128 p, Int128 q);
};

void check_formulas(Type p_type, ValueRange p, Type q_type, ValueRange q,
                    const std::vector<Formula>& formulas) {
  Database database;
  for_seeds(2, [&](Random& random) {
    Table table(1'500);
    table.add("p", p_type,
              [&](size_t) { return random.or_null(integer(random.between(p.least, p.greatest))); });
    table.add("q", q_type, [&](size_t) { return integer(random.between(q.least, q.greatest)); });
    database.start();
    database.load("t", table);
    for (const Formula& formula : formulas) {
      check_expression(database, table,
                       {formula.sql, {}, [&](const Row& row) {
                          return row[1].is_null()
                                     ? Value{}
                                     : integer(formula.of(row[1].integer, row[2].integer));
                        }});
    }
  });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(expressions_test)

BOOST_AUTO_TEST_CASE(integer_arithmetic_is_exact_or_fails_at_every_width) {
  Database database;
  for (const Type type : {types::int8, types::int16, types::int32, types::int64}) {
    const auto [least, greatest] = value_range(type);
    const Values edges{{},
                       integer(least),
                       integer(least + 1),
                       integer(least / 2),
                       integer(-7),
                       integer(-1),
                       integer(0),
                       integer(1),
                       integer(2),
                       integer(greatest / 2 + 1),
                       integer(greatest)};
    Table table(edges.size() * edges.size());
    table.add("p", type, [&](size_t row) { return edges[row / edges.size()]; });
    table.add("q", type, [&](size_t row) { return edges[row % edges.size()]; });
    database.start();
    database.load("t", table);
    for (const char* op : {"+", "-", "*", "/", "//", "%"}) {
      check_expression(database, table, arithmetic(column(table, "p"), op, column(table, "q")));
      for (const Value& edge : edges)
        check_expression(database, table, arithmetic(column(table, "p"), op, constant(edge, type)));
    }
  }
}

BOOST_AUTO_TEST_CASE(random_expressions_give_the_values_and_the_failures_of_the_model) {
  Database database;
  for_seeds(12, [&](Random& random) {
    const Table table = numbers(random, random.pick({1, 7, 65, 200}));
    database.start();
    database.load("t", table);
    Grammar grammar(random, table);
    for (int round = 0; round < 40; ++round)
      check_expression(database, table, grammar.any(1 + round % 4));
  });
}

BOOST_AUTO_TEST_CASE(expressions_hold_across_batches) {
  Database database;
  for_seeds(1, [&](Random& random) {
    const Table table = numbers(random, batch_rows + 2'000);
    database.load("t", table);
    Grammar grammar(random, table);
    for (int round = 0; round < 10; ++round) check_expression(database, table, grammar.any(2));
  });
}

BOOST_AUTO_TEST_CASE(a_guard_in_a_filter_keeps_what_follows_it_from_failing) {
  Database database;
  for_seeds(1, [&](Random& random) {
    Table table(batch_rows + 2'000);
    // The first batch holds nothing that overflows, so the danger shows only part-way.
    table.add("p", types::int32, [&](size_t row) {
      return integer(row > batch_rows && random.one_in(9) ? INT32_MAX : row % 50);
    });
    database.load("t", table);
    const Expression p = column(table, "p");
    const Expression limit = constant(integer(1'000), types::int32);
    const Expression risky = comparison(arithmetic(p, "*", p), ">", limit);
    database.check_fails("SELECT * FROM t WHERE " + risky.sql, "out of range");
    for (const Expression& guarded :
         {both(comparison(p, "<", limit), risky), either(comparison(p, ">", limit), risky)})
      database.check_in_order("SELECT * FROM t WHERE " + guarded.sql,
                              filtered(table.rows, guarded));
  });
}

BOOST_AUTO_TEST_CASE(a_filter_keeps_whole_rows_where_its_condition_is_true) {
  Database database;
  for (const size_t rows : {size_t{63}, size_t{129}, batch_rows + 2'000}) {
    for_seeds(rows < 1'000 ? 4 : 1, [&](Random& random) {
      Table table = numbers(random, rows);
      table.add("wide", types::decimal(38, 5),
                [&](size_t) { return random.value(types::decimal(38, 5)); });
      database.start();
      database.load("t", table);
      for (int round = 0; round < (rows < 1'000 ? 30 : 8); ++round) {
        const Expression condition = random_condition(
            random, table, {"id", "i8", "i32", "i64", "x", "s", "sym", "n"}, round % 4);
        database.check_in_order("SELECT * FROM t WHERE " + condition.sql,
                                filtered(table.rows, condition));
      }
    });
  }
}

BOOST_AUTO_TEST_CASE(dates_follow_the_calendar) {
  check_formulas(
      types::date, {-200'000, 200'000}, types::int32, {-500, 500},
      {{"p + q", [](Int128 p, Int128 q) { return p + q; }},
       {"p - q - DATE '1970-01-11'", [](Int128 p, Int128 q) { return p - q - 10; }},
       {"CAST(p + to_months(q) AS DATE)", months_later},
       {"CAST(p - INTERVAL '1 year' AS DATE)",
        [](Int128 p, Int128) { return months_later(p, -12); }},
       {"year(p)", [](Int128 p, Int128) -> Int128 { return int{civil(p).year()}; }},
       {"month(p)", [](Int128 p, Int128) -> Int128 { return unsigned{civil(p).month()}; }},
       {"day(p)", [](Int128 p, Int128) -> Int128 { return unsigned{civil(p).day()}; }},
       {"dayofweek(p)", [](Int128 p, Int128) { return p + 4 - rounded_down(p + 4, 7); }},
       {"CAST(date_trunc('month', p) AS DATE)",
        [](Int128 p, Int128) { return p + 1 - unsigned{civil(p).day()}; }},
       {"date_diff('month', p, p + to_months(q))", [](Int128, Int128 q) { return q; }}});
}

BOOST_AUTO_TEST_CASE(times_of_day_wrap_at_midnight) {
  check_formulas(
      types::time(3), {0, day_ms - 1}, types::time(3), {0, day_ms - 1},
      {{"p + INTERVAL '5 hours'", [](Int128 p, Int128) { return (p + 18'000'000) % day_ms; }},
       {"p - INTERVAL '90 minutes'",
        [](Int128 p, Int128) { return (p + day_ms - 5'400'000) % day_ms; }},
       {"epoch_ms(p - q)", [](Int128 p, Int128 q) { return p - q; }},
       {"CAST(q + (p - q) AS TIME(3))", [](Int128 p, Int128) { return p; }},
       {"p - q < INTERVAL '2 hours'",
        [](Int128 p, Int128 q) -> Int128 { return p - q < 7'200'000; }},
       {"date_diff('millisecond', p, q)", [](Int128 p, Int128 q) { return q - p; }},
       {"date_diff('minute', p, q)", [](Int128 p, Int128 q) { return q / 60'000 - p / 60'000; }},
       {"time_bucket(INTERVAL '7 minutes', p)",
        [](Int128 p, Int128) { return rounded_down(p, 420'000); }},
       {"minute(p)", [](Int128 p, Int128) { return p / 60'000 % 60; }}});
}

BOOST_AUTO_TEST_CASE(time_stamps_round_down_on_both_sides_of_1970) {
  constexpr Int128 hour = 3'600'000'000;
  constexpr ValueRange centuries{-2'000'000 * hour, 2'000'000 * hour};
  check_formulas(
      types::timestamp(6), centuries, types::int32, {-500, 500},
      {{"p + to_hours(q)", [](Int128 p, Int128 q) { return p + q * hour; }},
       {"CAST(p AS DATE)",
        [](Int128 p, Int128) { return rounded_down(p, 24 * hour) / (24 * hour); }},
       {"CAST(p AS TIME(6))", [](Int128 p, Int128) { return p - rounded_down(p, 24 * hour); }},
       {"date_trunc('hour', p)", [](Int128 p, Int128) { return rounded_down(p, hour); }},
       {"time_bucket(INTERVAL '15 minutes', p)",
        [](Int128 p, Int128) { return rounded_down(p, hour / 4); }},
       {"hour(p)", [](Int128 p, Int128) { return (p - rounded_down(p, 24 * hour)) / hour; }}});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::model
