#include <algorithm>
#include <numeric>

#include "codecs/errors.hpp"
#include "codecs/hash.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/signature.hpp"
#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

using Refresh = ImdcRequest::Refresh;

uint64_t hash_of(const GroupKey& key) {
  uint64_t hash = key.size();
  for (const std::string& level : key) hash = chained(hash, hash_text(level));
  return hash;
}

uint64_t hash_of(const std::vector<SortedColumn>& order) {
  uint64_t hash = 0;
  for (const SortedColumn& column : order)
    hash =
        chained(hash, 4 * uint64_t{column.position} + 2 * column.descending + column.nulls_first);
  return hash;
}

/// Stands for the rows that stages read. Inputs are summed, since their order is the planner's
/// choice.
class Tracer {
 public:
  explicit Tracer(const Plan& plan) : plan_(plan) {}

  uint64_t of_all(const std::vector<StageInput>& inputs, const std::vector<GroupKey>& listed,
                  const std::vector<uint32_t>& keyed_by) {
    uint64_t hash = 0;
    for (const GroupKey& key : listed) hash += hash_word(hash_of(key));
    for (const StageInput& input : inputs) hash += of_input(input);
    for (const uint32_t stage : keyed_by) hash += of_stage(stage);
    return hash_word(hash);
  }

  /// Nothing if rows reach the groups through an exchange, or a group's rows depend on its number.
  std::optional<std::map<GroupKey, uint64_t>> of_groups(const Fragment& rows) {
    const auto is_exchange = [](const StageInput& input) {
      return input.exchange && !input.shared;
    };
    if (!rows.grouping.keyed_by.empty() || std::ranges::any_of(rows.inputs, is_exchange) ||
        rows.numbers_groups)
      return std::nullopt;
    uint64_t shared = 0;
    std::map<GroupKey, uint64_t> groups;
    for (const GroupKey& key : rows.grouping.listed) groups.try_emplace(groups.end(), key);
    for (const StageInput& input : rows.inputs) {
      if (input.shared) {
        shared += of_input(input);
        continue;
      }
      std::map<GroupKey, uint64_t> own;
      for (const StageInput::Part& part : input.parts)
        own[part.group] = chained(own[part.group], part.lineage);
      for (const auto& [key, hash] : own) groups[key] += hash_word(hash + input.origin);
    }
    for (auto& [key, hash] : groups) hash = chained(chained(hash, shared), hash_of(key));
    return groups;
  }

 private:
  uint64_t of_input(const StageInput& input) {
    uint64_t hash = input.exchange ? of_stage(*input.exchange) : input.origin;
    for (const StageInput::Part& part : input.parts)
      hash = chained(chained(hash, hash_of(part.group)), part.lineage);
    return hash_word(hash);
  }

  uint64_t of_stage(uint32_t index) {
    const Stage& stage = plan_.stages[index];
    if (!stages_.contains(index))
      stages_[index] = of_all(stage.inputs, stage.listed_groups, stage.keyed_by);
    return stages_[index];
  }

  const Plan& plan_;
  std::map<uint32_t, uint64_t> stages_;
};

Shape shape_of(const Fragment& rows) {
  Shape shape{rows.grouping, rows.order, rows.fixed};
  Grouping& grouping = shape.grouping;
  grouping.keyed_by.clear();
  // The groups of an mr over stored partitions are still those partitions, once they are held.
  if (grouping.kind == Grouping::Kind::other && !grouping.scheme.empty()) {
    grouping.kind = Grouping::Kind::stored;
    grouping.keys.resize(grouping.scheme.size());
  }
  return shape;
}

}  // namespace

Fragment Stager::read_imdc(const Imdc& imdc, const Shape& shape, const Columns& all,
                           const Columns& wanted) {
  const bool is_persistent = imdc.request.scope == ImdcRequest::Scope::persistent;
  Fragment result{.inputs = {{.origin = hash_text(fold_case(imdc.request.name))}},
                  .grouping = shape.grouping,
                  .order = shape.order,
                  .fixed = shape.fixed,
                  .rows = 0,
                  .drops_rows = true};
  result.grouping.listed.clear();
  // What is read without its query was filled by a statement that gave its keys no names.
  const Grouping& held = shape.grouping;
  for (size_t level = 0; explains_ && held.labels.empty() && level < held.scheme.size(); ++level) {
    result.grouping.labels.push_back(
        {fmt::format("group_key({})", level + 1), held.scheme[level], held.key_types[level]});
  }
  const auto segments = std::make_shared<std::vector<Segment>>();
  for (const auto& [key, group] : imdc.groups)
    segments->insert(segments->end(), group.segments.begin(), group.segments.end());
  plan_.pinned.push_back(segments);
  const Segment* segment = segments->data();
  const uint64_t order = hash_of(shape.order);
  for (const auto& [key, group] : imdc.groups) {
    if (!group.is_whole(use_.live_nodes)) {
      throw error(ErrorKind::unavailable, "some of the IMDC {} was lost with its worker",
                  imdc.request.name)
          .with_remedy("drop it, and fill it again");
    }
    result.grouping.listed.push_back(key);
    if (group.order != order) result.order.clear();
    std::vector<StageInput::Part>& parts = result.inputs[0].parts;
    for (const Imdc::Piece& piece : group.pieces)
      parts.push_back({.group = key,
                       .rows = piece.rows,
                       .lineage = group.lineage,
                       .held = {piece.node, piece.id, piece.bytes}});
    for (size_t i = 0; i < group.segments.size(); ++i, ++segment)
      parts.push_back(
          {.group = key, .rows = segment->rows(), .segment = segment, .lineage = group.lineage});
  }
  result.rows = static_cast<double>(imdc.totals().rows);
  for (uint32_t i = 0; i < all.size(); ++i) result.positions[all[i].id] = i;
  result.add(0, wanted, result.origins_of(column_refs(wanted)), [&](wire::Operator::Builder out) {
    if (!is_persistent) return out.setReceive(as_list(result.positions_of(wanted)));
    out.initScan().setColumns(as_list(result.positions_of(wanted)));
    out.getScan().setTable(as_text(imdc.request.name));
  });
  note(result, [&] {
    return fmt::format(
        "read the IMDC {} in place: a hit on {}, so no function that fills it is called and its "
        "input is not scanned",
        imdc.request.name, counted(imdc.groups.size(), "group"));
  });
  return result;
}

Fragment Stager::through_imdc(Fragment rows, const Columns& all, const Columns& wanted,
                              const ImdcRequest& request, uint64_t signature) {
  rows.arrange(all);
  const std::string key = fold_case(request.name);
  const Imdc* old = use_.imdcs.find(key);
  if (old && use_.filled.contains(key) && old->is_whole(use_.live_nodes))
    return read_imdc(*old, old->shape, all, wanted);

  Tracer tracer(plan_);
  FillNeeded fill{.draft = {request, schema_of(all), shape_of(rows)}};
  Imdc& draft = fill.draft;
  draft.lineage =
      chained(signature, tracer.of_all(rows.inputs, rows.grouping.listed, rows.grouping.keyed_by));
  const bool is_persistent = request.scope == ImdcRequest::Scope::persistent;
  const bool may_reuse = old && request.refresh != Refresh::always &&
                         old->request.memory_bytes <= request.memory_bytes &&
                         is_persistent == (old->request.scope == ImdcRequest::Scope::persistent);
  if (may_reuse && old->lineage == draft.lineage && old->is_whole(use_.live_nodes)) {
    use_.hits[key] = request;
    return read_imdc(*old, draft.shape, all, wanted);
  }

  const auto traced = tracer.of_groups(rows);
  fill.finds_groups = !traced;
  fill.order = hash_of(rows.order);
  std::set<GroupKey> missing;
  for (const auto& [group, inputs] : traced.value_or(std::map<GroupKey, uint64_t>{})) {
    const uint64_t lineage = chained(signature, inputs);
    const auto known = may_reuse ? old->groups.find(group) : draft.groups.end();
    const bool is_good = may_reuse && known != old->groups.end() &&
                         known->second.lineage == lineage &&
                         known->second.is_whole(use_.live_nodes);
    draft.groups[group] = is_good ? known->second : Imdc::Group{lineage, fill.order};
    if (!is_good) missing.insert(group);
  }
  if (traced) rows.keep_only(missing);
  note(rows, [&] {
    return fmt::format(
        "fill the IMDC {}: {}", request.name,
        traced ? fmt::format("{} of {}", missing.size(), counted(traced->size(), "group"))
               : "all of it, since its groups cannot be traced to their inputs");
  });
  const double count = rows.rows;
  const std::string folder = is_persistent && !use_.is_dry ? use_.begin_write() : "";
  const uint32_t stage = seal(std::move(rows), [&](wire::Stage::Sink::Builder sink) {
    if (!is_persistent) {
      sink.initKeep().setBucketPerGroup(true);
      return sink.getKeep().setAllowance(request.memory_bytes /
                                         std::max<size_t>(use_.live_nodes.size(), 1));
    }
    std::vector<uint32_t> ids(all.size());
    std::iota(ids.begin(), ids.end(), 0);
    sink.initWrite().setFolder(as_text(folder));
    sink.getWrite().setColumns(as_list(ids));
    sink.getWrite().setPartitioned(true);
  });
  if (!use_.is_dry) {
    fill.plan = std::move(plan_);
    throw fill;
  }
  // Only to explain what follows the fill.
  Fragment result = receive(stage, all, count, all);
  result.grouping = draft.shape.grouping;
  result.order = draft.shape.order;
  if (!traced) result.grouping.keyed_by = {stage};
  return result;
}

Fragment Stager::lower(const Node& node, const Cached& cached, Setting setting) {
  Fragment result;
  if (node.children.empty()) {
    const Imdc& imdc = *use_.imdcs.find(cached.request.name);
    if (!use_.filled.contains(fold_case(cached.request.name)))
      use_.hits.try_emplace(fold_case(cached.request.name), imdc.request);
    result = read_imdc(imdc, imdc.shape, cached.all, node.columns);
  } else {
    const Node& child = *node.children[0];
    Fragment rows = lower(child, {});
    rows.rename(cached.filled_from, cached.all);
    result =
        through_imdc(std::move(rows), cached.all, node.columns, cached.request, cached.signature);
  }
  if (setting.by_partition && result.grouping.kind == Grouping::Kind::single)
    result.grouping.kind = Grouping::Kind::stored;
  return result;
}

}  // namespace weft::plan
