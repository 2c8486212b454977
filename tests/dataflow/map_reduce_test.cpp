#include <algorithm>
#include <array>
#include <map>

#include <boost/test/unit_test.hpp>

#include "tests/model/operators.hpp"
#include "tests/model/partitioning.hpp"
#include "tests/support/sql.hpp"

namespace weft::model {
namespace {

using Kind = Division::Kind;

constexpr int64_t modulus = 1'000'003;

/// The map functions take both tables. Those that end in 1 are for jobs with just the first.
constexpr std::string_view functions = R"(
    CREATE FUNCTION ids1(p TABLE) AS SELECT group_key() AS g, 0 AS side, id FROM p;
    CREATE FUNCTION ids2(p TABLE, q TABLE) AS
        SELECT group_key() AS g, 0 AS side, id FROM p UNION ALL SELECT group_key(), 1, id FROM q;
    CREATE FUNCTION weight1(p TABLE) AS SELECT count(*) + coalesce(sum(id), 0) AS n FROM p;
    CREATE FUNCTION weight2(p TABLE, q TABLE) AS
        SELECT count(*) + coalesce(sum(id), 0) AS n
        FROM (SELECT id FROM p UNION ALL SELECT id FROM q) u;
    CREATE FUNCTION mix(l TABLE, r TABLE) AS
        SELECT (l.n * 31 + r.n + 1) % 1000003 AS n FROM l CROSS JOIN r;
    CREATE FUNCTION negated(t TABLE) AS SELECT -n AS n FROM t;
    CREATE FUNCTION pairs(p TABLE, q TABLE) AS
        SELECT p.id AS l, q.id AS r FROM p LEFT JOIN q ON p.v = q.v ORDER BY l, r;
    CREATE FUNCTION rounding1(p TABLE) AS SELECT v, sum(x) AS x FROM p GROUP BY v;
    CREATE FUNCTION rounding2(p TABLE, q TABLE) AS
        SELECT v, sum(p.x * coalesce(q.x, 1)) AS x FROM p LEFT JOIN q USING (v, day, sym) GROUP BY v;
)";

/// A random call of sqlDS, repartitionDS or multiTableRepartitionDS, and the groups it must make.
class Sources {
 public:
  /// The rows of each input, by the place of their group. The unmatched group's place is NULL.
  using Groups = std::map<Row, std::array<Rows, 2>>;

  Sources(Random& random, const RandomDatabase& stored)
      : inputs(1 + !random.one_in(3)), levels_(stored.scheme) {
    const Table& table = stored.tables[0];
    const Expression keeps =
        comparison(column(table, "v"), "<", constant(integer(random.pick({8, 60})), types::int32));
    const bool filters = random.one_in(2);
    const std::string where = filters ? " WHERE " + keeps.sql : "";
    const std::string arguments = random.one_in(4) ? "" : repartition(random);
    sql = "(SELECT * FROM a" + where + ')';
    sql = inputs == 2 ? "multiTableRepartitionDS([" + sql + ", (SELECT * FROM b" + where + ")]"
                      : (arguments.empty() ? "sqlDS(" : "repartitionDS(") + sql;
    sql += arguments + ')';

    for (size_t input = 0; input < inputs; ++input) {
      for (const Row& row : stored.scan(input)) {
        const bool kept = !filters || keeps.of(row).is_true();
        // A stored partition is a group even if the filter leaves none of its rows.
        if (!kept && !follows_storage_) continue;
        const std::optional<Row> place = place_of(table, row);
        fails = fails || (!place && unmatched_ == "fail");
        if (!place && unmatched_ != "group") continue;
        Rows& rows = groups[place.value_or(Row(1))][input];
        if (kept) rows.push_back(row);
      }
    }
  }

  /// What `group_key()` gives.
  Value first_key(const Row& place) const {
    return place.empty() ? Value{} : levels_[0].name_of(place[0]);
  }

  /// What `sources` shows.
  Value whole_key(const Row& place) const {
    if (place.size() < 2) return first_key(place);
    std::string path;
    for (size_t i = 0; i < place.size(); ++i) {
      const Division& level = levels_[i];
      path += '/' + to_text(level.name_of(place[i]),
                            level.kind == Kind::hash ? types::int32 : level.key.type);
    }
    return text(path.substr(1));
  }

  size_t inputs;
  std::string sql;
  Groups groups;
  bool fails = false;

 private:
  /// Chooses how to divide the rows, and returns the arguments that say so.
  std::string repartition(Random& random) {
    const Field key =
        levels_.empty() || random.one_in(3) ? random.pick(key_columns()) : random.pick(levels_).key;
    std::string arguments = ", '" + key.name + '\'';
    if (random.one_in(4)) {
      const auto level = std::ranges::find(levels_, key, &Division::key);
      follows_storage_ = level != levels_.end();
      levels_ = {follows_storage_ ? *level : Division{key}};
      return arguments;
    }
    follows_storage_ = false;
    levels_ = {requested_division(random, key)};
    const Division& level = levels_[0];
    for (size_t bucket = 0; bucket < level.buckets; ++bucket) groups[{integer(bucket)}];
    if (level.kind == Kind::value) return arguments + ", VALUE";
    if (level.kind == Kind::hash) return arguments + ", HASH, " + std::to_string(level.buckets);
    Values listed = level.bounds;
    for (const Values& entry : level.entries) listed.push_back(entry[0]);
    unmatched_ = random.pick({"fail", "drop", "group"});
    return arguments + (level.kind == Kind::range ? ", RANGE, [" : ", VALUE, [") +
           literals(listed, key.type) + ']' +
           (unmatched_ == "fail" ? "" : ", unmatched => '" + unmatched_ + '\'');
  }

  std::optional<Row> place_of(const Table& table, const Row& row) const {
    Row places;
    for (const Division& level : levels_) {
      const std::optional<Value> place = level.place(row[table.position_of(level.key.name)]);
      if (!place) return std::nullopt;
      places.push_back(*place);
    }
    return places;
  }

  std::vector<Division> levels_;
  bool follows_storage_ = true;
  std::string unmatched_ = "fail";
};

std::string job(const Sources& sources, const std::string& map, const std::string& rest = "") {
  return "SELECT * FROM mr(" + sources.sql + ", " + map + std::to_string(sources.inputs) + rest +
         ')';
}

void check_listing(Database& database, const Sources& sources) {
  Rows expected;
  for (const auto& [place, sides] : sources.groups) {
    const Value part = integer(expected.size() / sources.inputs);
    for (size_t input = 0; input < sources.inputs; ++input)
      expected.push_back({part, sources.whole_key(place), integer(input)});
  }
  database.check_in_order("SELECT * FROM sources(" + sources.sql + ')', expected);
}

void check_rows_of_groups(Database& database, const Sources& sources,
                          const std::string& rest = "") {
  Rows expected;
  for (const auto& [place, sides] : sources.groups) {
    for (size_t side = 0; side < sources.inputs; ++side) {
      for (const Row& row : sides[side])
        expected.push_back({sources.first_key(place), integer(side), row[0]});
    }
  }
  database.check_in_order(job(sources, "ids", rest), expected);
}

void check_fold(Database& database, const Sources& sources) {
  std::optional<Int128> folded;
  for (const auto& [place, sides] : sources.groups) {
    Int128 weight = 0;
    for (const Rows& rows : sides) {
      for (const Row& row : rows) weight += 1 + row[0].integer;
    }
    folded = folded ? (*folded * 31 + weight + 1) % modulus : weight;
  }
  database.check_in_order(job(sources, "weight", ", mix, negated"),
                          folded ? Rows{{integer(-*folded)}} : Rows{});
}

void check_join_in_groups(Database& database, const Sources& sources, Table left) {
  const size_t v = left.position_of("v");
  Table right = left;
  Rows expected;
  for (const auto& [place, sides] : sources.groups) {
    left.rows = sorted(sides[0], {{0}});
    right.rows = sorted(sides[1], {{0}});
    for (const Row& pair : joined(left, Join::left, right, [&](const Row& a, const Row& b) {
           return !a[v].is_null() && a[v] == b[v];
         }))
      expected.push_back({pair[0], pair[left.schema.size()]});
  }
  database.check_in_order("SELECT * FROM mr(" + sources.sql + ", pairs)", expected);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(map_reduce_test)

BOOST_AUTO_TEST_CASE(any_sources_over_any_scheme_give_the_groups_of_the_model) {
  Database database;
  database.session().run(functions);
  for_seeds(40, [&](Random& random) {
    const RandomDatabase stored(random, random.pick({4, 30, 120}));
    stored.load_into(database);
    for (int round = 0; round < 6; ++round) {
      const Sources sources(random, stored);
      if (sources.fails) {
        database.check_fails(job(sources, "weight"), "no group");
        continue;
      }
      check_listing(database, sources);
      check_rows_of_groups(database, sources,
                           random.pick({"", ", unionAll", ", parallel => false"}));
      check_fold(database, sources);
      if (sources.inputs == 2) check_join_in_groups(database, sources, stored.tables[0]);
    }
  });
}

BOOST_AUTO_TEST_CASE(threads_and_workers_change_no_bit_of_a_result) {
  std::array databases{Database({.threads = 1}), Database({.threads = 3}),
                       Database({.threads = 1, .workers = 2})};
  for (Database& database : databases) database.session().run(functions);
  for (const size_t rows : {200, 10'000}) {
    for_seeds(rows == 200 ? 8 : 1, [&](Random& random) {
      const RandomDatabase stored(random, rows);
      for (Database& database : databases) stored.load_into(database);
      for (int round = 0; round < 3; ++round) {
        const Sources sources(random, stored);
        for (Database& database : databases) {
          if (sources.fails) {
            database.check_fails(job(sources, "weight"), "no group");
            continue;
          }
          check_rows_of_groups(database, sources);
          check_fold(database, sources);
        }
        if (sources.fails) continue;
        // These sums round, so they show any change in the order of their terms.
        const std::string sql =
            "SELECT v, sum(x), avg(x) FROM (" + job(sources, "rounding") + ") m GROUP BY v";
        const Rows on_one_thread = databases[0].query(sql);
        databases[1].check_in_order(sql, on_one_thread);
        databases[2].check_in_order(sql, on_one_thread);
      }
    });
  }
}

BOOST_AUTO_TEST_CASE(inputs_move_only_if_their_partitions_do_not_settle_the_groups) {
  Database database;
  database.session().run(functions);
  Table table(48);
  table.add("day", types::int32, [](size_t row) { return integer(row % 4); });
  table.add("k", types::int32, integer);
  database.start("VALUE, HASH(6)");
  for (const char* name : {"a", "b"}) database.load(name, table, "PARTITIONED BY (day, k)");
  const auto plan = [&](const std::string& arguments) {
    return database.explain(
        "SELECT * FROM mr(multiTableRepartitionDS([(SELECT * FROM a), (SELECT * FROM b)]" +
        arguments + "), ids2)");
  };
  for (const char* arguments :
       {"", ", 'day'", ", 'k'", ", 'k', HASH, 3", ", 'day', HASH, 5", ", 'day', RANGE, [0, 2, 4]",
        ", 'day', VALUE, [2], unmatched => 'drop'"}) {
    const std::string steps = plan(arguments);
    CHECK_CONTAINS(steps, "input 1 (a) does not move");
    CHECK_CONTAINS(steps, "input 2 (b) does not move");
    BOOST_CHECK_MESSAGE(steps.find("shuffle") == std::string::npos, steps);
  }
  for (const char* arguments : {", 'id'", ", 'k', VALUE", ", 'k', HASH, 4"})
    CHECK_CONTAINS(plan(arguments), "shuffle by");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::model
