#include "dataflow/plan/scheme_binding.hpp"

#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "codecs/gather.hpp"
#include "codecs/limits.hpp"
#include "codecs/sorted_values.hpp"
#include "dataflow/plan/expression_writer.hpp"

namespace weft::plan {
namespace {

void check_group_count(Int128 count) {
  if (count <= static_cast<Int128>(limits::groups)) return;
  throw error(ErrorKind::usage, "the scheme passes the limit of {} partitions or groups",
              limits::groups);
}

}  // namespace

Level listed_level(Level::Kind kind, const Exprs& values, std::vector<int32_t> entries) {
  if (kind == Level::Kind::range && values.size() < 2)
    throw Error(ErrorKind::usage, "a RANGE scheme needs at least two bounds");
  if (values.empty())
    throw Error(ErrorKind::usage, "the list of a partition scheme needs at least one value");
  const size_t buckets = kind == Level::Kind::range ? values.size() - 1
                         : entries.empty()          ? 0
                                                    : entries.back() + 1;
  check_group_count(buckets);
  const Type type = unify(arguments_of(values));
  std::vector<Vector> converted;
  for (const ExprPtr& value : values)
    converted.push_back(
        constant_value(convert(value, type, value->at), "a value of a scheme", value->at));
  return {kind, static_cast<uint32_t>(buckets), concatenate(converted).flat(), std::move(entries)};
}

Level hash_level(const Vector& count) {
  const Vector number = can_cast(count.type, types::int64)
                            ? try_cast(count, types::int64, CastMode::storing)
                            : null_constant(types::int64);
  if (number.is_null() || number.integer() < 1) {
    throw error(ErrorKind::usage, "HASH needs a count of buckets, 1 or more, and {} is not one",
                value_literal(count));
  }
  check_group_count(number.integer());
  return Level::hashed(static_cast<uint32_t>(number.integer()));
}

Level level_for_keys(Level level, Type key) {
  if (key == types::interval)
    throw Error(ErrorKind::usage, "an INTERVAL cannot be a partition key");
  if (level.values.size == 0) return level;
  std::vector<Vector> values;
  values.reserve(level.values.size);
  std::vector<Argument> arguments{{key}};
  for (size_t row = 0; row < level.values.size; ++row) {
    if (level.values.is_null(row)) continue;
    arguments.push_back(
        {level.values.type, &values.emplace_back(level.values.repeat(row, 1)), true});
  }
  if (!level.values.type.is(Family::text) && !common_type(key, level.values.type)) {
    throw error(ErrorKind::usage, "the values of the scheme are {}, but the key is of type {}",
                level.values.type.name(), key.name());
  }
  level.values = cast(level.values, unify_for_comparison(arguments), CastMode::rounding).flat();
  if (level.kind == Level::Kind::value) return {};  // Its list only says which type the keys have.
  if (level.kind == Level::Kind::list) {
    const Buffer<int32_t> order = ascending_rows(level.values);
    level.values = take(level.values, order);
    const std::vector<int32_t> entries = level.entries;
    for (size_t row = 0; row < order.size(); ++row) level.entries[row] = entries[order[row]];
  } else if (values.size() != level.values.size) {
    throw Error(ErrorKind::usage, "a bound of a RANGE cannot be NULL");
  }
  for (size_t row = 1; row < level.values.size; ++row) {
    if (encode_key(level.values, row - 1) < encode_key(level.values, row)) continue;
    const std::string value = value_literal(level.values, row);
    if (level.kind == Level::Kind::list)
      throw error(ErrorKind::usage, "the scheme lists {} twice (a duplicate value)", value);
    throw error(ErrorKind::usage, "the bounds of a RANGE must be ascending, but {} follows {}",
                value, value_literal(level.values, row - 1));
  }
  return level;
}

}  // namespace weft::plan
