#include "tests/model/partitioning.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "codecs/hash.hpp"

namespace weft::model {
namespace {

using Kind = Division::Kind;

constexpr size_t key_count = 8;

/// The keys ascend. The one at `key_count` is in no table, and serves as a last bound.
Value nth_key(Type type, size_t n) {
  constexpr std::array symbols{"", "AAPL", "AMZN", "IBM", "MSFT", "Z", "a", "é", "語"};
  if (type.is(Family::text)) return text(symbols.at(n));
  return integer(type == types::date ? 20'450 + Int128{n} : 3 * Int128{n} - 7);
}

Values shuffled_keys(Random& random, Type type) {
  Values keys;
  for (size_t n = 0; n < key_count; ++n) keys.push_back(nth_key(type, n));
  return random.shuffled(keys);
}

/// The two hash functions are part of the stored format, and their results are pinned elsewhere.
uint64_t hash_of(const Value& value) {
  if (value.is_null()) return 0x9e3779b97f4a7c15;
  return value.kind == Value::Kind::text ? hash_text(value.text)
                                         : hash_word(static_cast<uint64_t>(value.integer));
}

/// With bounds from the key at `first` to the one at `last`, if it is a RANGE, and no entries yet.
Division random_division(Random& random, const Field& key, size_t first, size_t last) {
  Division division{key, random.pick({Kind::value, Kind::range, Kind::list, Kind::hash})};
  if (division.kind == Kind::hash) division.buckets = random.pick({1, 2, 3, 4, 6, 12});
  if (division.kind != Kind::range) return division;
  for (size_t n = first; n <= last; ++n) {
    if (n == first || n == last || random.one_in(3))
      division.bounds.push_back(nth_key(key.type, n));
  }
  division.buckets = division.bounds.size() - 1;
  return division;
}

}  // namespace

std::optional<Value> Division::place(const Value& value) const {
  if (kind == Kind::value) return value;
  if (kind == Kind::hash) return integer((hash_of(value) >> 32) * buckets >> 32);
  for (size_t bucket = 0; bucket < buckets; ++bucket) {
    if (kind == Kind::range ? bounds[bucket] <= value && value < bounds[bucket + 1]
                            : std::ranges::count(entries[bucket], value) != 0)
      return integer(bucket);
  }
  return std::nullopt;
}

Value Division::name_of(const Value& place) const {
  if (kind == Kind::value || kind == Kind::hash || place.is_null()) return place;
  const auto bucket = static_cast<size_t>(place.integer);
  return kind == Kind::range ? bounds[bucket] : std::ranges::min(entries[bucket]);
}

std::string Division::sql() const {
  if (kind == Kind::value) return "VALUE";
  if (kind == Kind::hash) return "HASH(" + std::to_string(buckets) + ')';
  if (kind == Kind::range) return "RANGE(" + literals(bounds, key.type) + ')';
  std::string list;
  for (const Values& entry : entries) list += ", (" + literals(entry, key.type) + ')';
  return "LIST(" + list.substr(2) + ')';
}

Schema key_columns() { return {{"day", types::date}, {"sym", types::symbol}, {"k", types::int32}}; }

Division stored_division(Random& random, const Field& key) {
  Division division = random_division(random, key, 0, key_count);
  if (division.kind != Kind::list) return division;
  for (const Value& value : shuffled_keys(random, key.type)) {
    if (division.entries.empty() || random.one_in(3)) division.entries.emplace_back();
    division.entries.back().push_back(value);
  }
  division.buckets = division.entries.size();
  return division;
}

Division requested_division(Random& random, const Field& key) {
  const size_t first = random.below(2);
  Division division = random_division(random, key, first, key_count - random.below(3));
  if (division.kind != Kind::list) return division;
  const Values keys = shuffled_keys(random, key.type);
  division.buckets = random.pick<size_t>({1, 4, key_count});
  for (size_t n = 0; n < division.buckets; ++n) division.entries.push_back({keys[n]});
  return division;
}

RandomDatabase::RandomDatabase(Random& random, size_t most_rows) : writes(1 + random.below(2)) {
  Schema keys = random.shuffled(key_columns());
  keys.resize(random.pick({0, 1, 1, 1, 2, 2, 3}));
  for (const Field& key : keys) scheme.push_back(stored_division(random, key));

  for (const bool is_a : {true, false}) {
    Table& table = tables.emplace_back(is_a ? most_rows : random.below(most_rows));
    for (const Field& key : key_columns()) {
      const bool takes_null = std::ranges::none_of(
          scheme, [&](const Division& level) { return level.key == key && !level.place({}); });
      Values present = shuffled_keys(random, key.type);
      present.resize(random.pick<size_t>({2, 5, key_count}));
      if (takes_null && random.one_in(2)) present.emplace_back();
      const Type wider = key.name == "k"     ? types::int64
                         : key.name == "sym" ? types::string
                                             : key.type;
      table.add(key.name, is_a ? key.type : wider, [&](size_t) { return random.pick(present); });
    }
    table.add("v", types::int32,
              [&](size_t) { return random.or_null(integer(random.below(100))); });
    table.add("x", types::float64,
              [&](size_t) { return real(1.0 / static_cast<double>(1 + random.below(1'000))); });
  }
}

void RandomDatabase::load_into(Database& database) const {
  std::string levels;
  std::string keys;
  for (const Division& level : scheme) {
    levels += (levels.empty() ? "" : ", ") + level.sql();
    keys += (keys.empty() ? "" : ", ") + level.key.name;
  }
  database.start(levels);
  const std::string clause = scheme.empty() ? "" : "PARTITIONED BY (" + keys + ')';
  database.load("a", tables[0], clause, writes);
  database.load("b", tables[1], clause, writes);
}

Row RandomDatabase::partition_of(const Row& row) const {
  Row places;
  for (const Division& level : scheme)
    places.push_back(level.place(row[tables[0].position_of(level.key.name)]).value());
  return places;
}

Rows RandomDatabase::scan(size_t table) const {
  std::map<Row, Rows> partitions;
  for (const Row& row : tables[table].rows) partitions[partition_of(row)].push_back(row);
  Rows rows;
  for (const auto& [key, members] : partitions)
    rows.insert(rows.end(), members.begin(), members.end());
  return rows;
}

}  // namespace weft::model
