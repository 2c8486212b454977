#include <algorithm>
#include <set>

#include "codecs/errors.hpp"
#include "codecs/gather.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

/// For each stored partition, the key of the group that all its rows belong to.
using Regrouping = std::map<GroupKey, std::string>;

/// Whether each partition lies within one of the wanted groups, by this level of its scheme.
std::optional<Regrouping> regrouping(const Fragment& rows, size_t level,
                                     const Alignment& alignment) {
  const Level& stored = rows.grouping.scheme[level];
  const Level& wanted = alignment.scheme[0];
  const std::vector<GroupKey>& partitions = rows.grouping.listed;
  Regrouping result;
  if (stored.same_as(wanted)) {
    // "Every value present" is not every partition, if a filter may empty some.
    if (wanted.kind == Level::Kind::value && !alignment.follows_storage && rows.drops_rows)
      return std::nullopt;
    for (const GroupKey& key : partitions) result[key] = key[level];
  } else if (stored.kind == Level::Kind::hash && wanted.kind == Level::Kind::hash &&
             stored.buckets % wanted.buckets == 0) {
    for (const GroupKey& key : partitions) {
      result[key] = bucket_key(decode_key(key[level], types::int32).at<int32_t>() /
                               (stored.buckets / wanted.buckets));
    }
  } else if (stored.kind == Level::Kind::value) {
    for (const GroupKey& key : partitions) {
      const std::string group =
          wanted.key_of(wanted.place(decode_key(key[level], alignment.key_types[0])), 0);
      // Only a shuffle can count such rows, or tell whether a filter leaves any.
      if (group == unmatched_key && alignment.unmatched != wire::Unmatched::DROP)
        return std::nullopt;
      if (group != unmatched_key) result[key] = group;
    }
  } else {
    return std::nullopt;
  }
  return result;
}

void regroup(Fragment& rows, const Regrouping& groups) {
  for (StageInput& input : rows.inputs) {
    if (input.shared) continue;
    std::erase_if(input.parts,
                  [&](const StageInput::Part& part) { return !groups.contains(part.group); });
    for (StageInput::Part& part : input.parts) part.group = {groups.at(part.group)};
  }
  std::set<GroupKey> listed;
  for (const auto& [partition, group] : groups) listed.insert({group});
  if (listed.size() != groups.size()) {
    rows.order.clear();
    rows.fixed.clear();
  }
  rows.grouping.listed.assign(listed.begin(), listed.end());
}

/// What keeps the rows of a query from lying in the partitions of its tables.
std::string why_unpartitioned(const Node& node) {
  if (const auto* cached = node.as<Cached>())
    return fmt::format("IMDC {}, whose groups are not stored partitions", cached->request.name);
  if (const auto* read = node.as<ReadNamed>(); read && read->rows->plan)
    return why_unpartitioned(*read->rows->plan);
  return node.children.empty() ? "join, whose outer side is not partitioned"
                               : why_unpartitioned(*node.children[0]);
}

}  // namespace

Fragment Stager::align(const Alignment& alignment, const Alignment::Input& input) {
  const Node& query = *input.rows->plan;
  Fragment rows = lower(query, {.by_partition = input.key ? nullptr : &alignment});
  const bool is_stored = rows.grouping.kind == Grouping::Kind::stored;
  if (!input.key) {
    if (!share_scheme(rows.grouping, {.kind = Grouping::Kind::stored,
                                      .scheme = alignment.scheme,
                                      .key_types = alignment.key_types})) {
      forbid_by_partition({.by_partition = &alignment}, why_unpartitioned(query));
    }
    note(rows, [&] { return input.name + " does not move: its partitions are the groups"; });
    return rows;
  }
  std::string reason = is_stored ? fmt::format("{} is stored by {} of other columns", input.name,
                                               describe(rows.grouping.scheme))
                                 : input.name + " is not partitioned by that column";
  for (size_t level = 0; is_stored && level < rows.grouping.scheme.size(); ++level) {
    if (!rows.is_key(*input.key, level)) continue;
    if (const auto groups = regrouping(rows, level, alignment)) {
      regroup(rows, *groups);
      note(rows, [&] {
        return input.name + " does not move: each of its partitions lies within one group";
      });
      return rows;
    }
    reason = fmt::format("{} is stored by {} of that column, which does not settle the groups",
                         input.name, rows.grouping.scheme[level].describe());
  }
  const auto complaint = [name = input.name, column = without_widening(*input.key).name,
                          at = alignment.at](size_t count, uint32_t, std::string_view example) {
    return error(ErrorKind::data, "{} of {} {} no group, for example {} = {}",
                 counted(count, "row"), name, count == 1 ? "fits" : "fit", column, example)
        .with_remedy(
            "add the value to partitionScheme, filter it out, or pass unmatched => 'drop' or "
            "'group'")
        .at(at);
  };
  return shuffle(
      std::move(rows), input.rows->read_columns,
      {{input.key}, alignment.scheme, alignment.unmatched, std::move(reason), complaint});
}

Fragment Stager::lower(const Node& node, const Map& map, Setting setting) {
  forbid_by_partition(setting, "mr");
  const Alignment& alignment = *map.alignment;
  Grouping grouping{.kind = Grouping::Kind::other, .listed = {}};
  if (!alignment.inputs[0].key) {
    grouping.scheme = alignment.scheme;
    grouping.key_types = alignment.key_types;
  }
  if (explains_) {
    const ExprPtr& key = alignment.inputs[0].key;
    grouping.description = alignment.scheme.empty() ? "the tables as one piece"
                           : key ? fmt::format("by {} of {}", describe(alignment.scheme),
                                               describe(without_widening(*key)))
                                 : "the stored partitions " + describe(alignment.scheme);
    if (key)
      grouping.labels = {
          {describe(without_widening(*key)), alignment.scheme[0], alignment.key_types[0]}};
  }
  for (uint32_t bucket = 0; !alignment.follows_storage && bucket < alignment.scheme[0].buckets;
       ++bucket) {
    grouping.listed.push_back({bucket_key(bucket)});
  }
  std::map<const NamedRows*, Fragment> tables;
  for (const Alignment::Input& input : alignment.inputs) {
    Fragment& rows = tables[input.rows.get()] = align(alignment, input);
    rows.local = rows.local || alignment.local;
    if (!input.key && grouping.labels.empty()) grouping.labels = rows.grouping.labels;
    // Segments are mapped and checked once, so a copy of a bare scan would gain nothing.
    if (!alignment.cache_prefix.empty() &&
        (rows.operators.size() > 1 || !rows.operators[0]->isScan())) {
      rows.grouping = {.kind = Grouping::Kind::other,
                       .listed = rows.grouping.listed,
                       .keyed_by = rows.grouping.keyed_by,
                       .description = grouping.description,
                       .labels = grouping.labels};
      const ImdcRequest request{alignment.cache_prefix + std::to_string(tables.size()),
                                ImdcRequest::Scope::statement};
      rows = through_imdc(std::move(rows), input.rows->read_columns, input.rows->read_columns,
                          request, 0);
    }
    add_groups(grouping, rows.grouping);
    grouping.keyed_by.insert(grouping.keyed_by.end(), rows.grouping.keyed_by.begin(),
                             rows.grouping.keyed_by.end());
    rows.grouping = {.kind = Grouping::Kind::inherited};
  }
  Fragment result = lower(*node.children[0], {.function_tables = &tables});
  result.grouping = std::move(grouping);
  result.role = Role::MAPPER;
  result.is_row_local = false;
  result.serial = !map.parallel;
  result.local = result.local || alignment.local;
  result.rows = std::max(result.rows, static_cast<double>(result.grouping.listed.size()));
  return result;
}

Fragment Stager::lower(const Node& node, const Fold& /*fold*/, Setting setting) {
  const Node& map = *node.children[0];
  const Node& reduce = *node.children[1];
  Fragment mapped = lower(map, setting);
  const double rows = mapped.rows;
  note(mapped, [] { return "send each group's result to one reducer"; });
  const uint32_t stage = seal_in_order(std::move(mapped), map.columns, true);

  const std::map<const NamedRows*, Fragment> no_tables;
  Fragment body = lower(reduce, {.function_tables = &no_tables});
  body.arrange(reduce.columns);
  Fragment result{.role = Role::REDUCER, .rows = rows};
  note(result, [&] {
    return fmt::format("fold the results of stage {} in source order, with", stage + 1);
  });
  result.absorb(std::move(body));
  result.inputs.push_back({.exchange = stage});
  result.add(1, node.columns, {}, [](wire::Operator::Builder out) { out.setFold(); });
  return result;
}

}  // namespace weft::plan
