#include "dataflow/plan/stager.hpp"

#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/optimiser.hpp"
#include "dataflow/plan/slight_plan.hpp"
#include "dataflow/plan/wanted_order.hpp"

namespace weft::plan {

Fragment Stager::optimise_and_lower(NodePtr root) {
  root = order_joins(push_filters(std::move(root)));
  prune_columns(*root);
  wanted_in_order_ = columns_wanted_in_order(*root);
  is_slight_ = may_be_slight_ && is_slight(*root);
  return lower(*root, {});
}

Plan Stager::query(NodePtr root, ImdcUse& use) {
  const Columns columns = root->columns;
  Stager stager(use);
  stager.may_be_slight_ = true;
  Fragment rows = stager.optimise_and_lower(std::move(root));
  stager.note(rows, [] { return "give the result, in source order"; });
  stager.seal_in_order(std::move(rows), columns);
  stager.plan_.result = schema_of(columns);
  return std::move(stager.plan_);
}

Fragment Stager::lower(const Node& node, Setting setting) {
  if (++lowered_ > limits::plan_size / 10) {
    throw error(ErrorKind::usage,
                "with its WITH queries written out, the plan passes the limit of {} operators",
                limits::plan_size / 10);
  }
  if (setting.function_tables && !node.reads_group) {
    Fragment whole = broadcast(lower(node, {}), node.columns);
    whole.grouping = {.kind = Grouping::Kind::inherited};
    return whole;
  }
  return std::visit([&](const auto& operation) { return lower(node, operation, setting); },
                    node.operation);
}

uint32_t Stager::seal(Fragment fragment,
                      const std::function<void(wire::Stage::Sink::Builder)>& sink) {
  const auto pipeline = Message<wire::Stage>::build([&](wire::Stage::Builder out) {
    auto operators = out.initOperators(fragment.operators.size());
    for (size_t i = 0; i < fragment.operators.size(); ++i)
      operators.setWithCaveats(i, *fragment.operators[i]);
    sink(out.initSink());
  });
  Grouping& grouping = fragment.grouping;
  const auto ending = pipeline->getSink();
  const bool keeps_groups_apart =
      ending.isKeep() ? ending.getKeep().getPiecePerGroup() || ending.getKeep().getBucketPerGroup()
                      : ending.isWrite() && (ending.getWrite().getPartitioned() ||
                                             ending.getWrite().getSortedBy().size() != 0);
  if (keeps_groups_apart || fragment.numbers_groups || fragment.serial) fragment.forbid_splits();
  plan_.stages.push_back({.role = fragment.role,
                          .pipeline = pipeline.bytes(),
                          .inputs = std::move(fragment.inputs),
                          .listed_groups = std::move(grouping.listed),
                          .keyed_by = std::move(grouping.keyed_by),
                          .splits_by_rows = fragment.splits_by_rows,
                          .splits_by_key = fragment.splits_by_key,
                          .least_part_rows = fragment.least_part_rows,
                          .serial = fragment.serial,
                          .local = fragment.local,
                          .grouping = std::move(grouping.description),
                          .steps = std::move(fragment.steps),
                          .key_labels = std::move(grouping.labels)});
  return plan_.stages.size() - 1;
}

uint32_t Stager::seal_in_order(Fragment fragment, const Columns& columns, bool piece_per_group) {
  fragment.arrange(columns);
  return seal(std::move(fragment), [&](wire::Stage::Sink::Builder sink) {
    sink.initKeep().setPiecePerGroup(piece_per_group);
  });
}

Fragment Stager::receive(uint32_t stage, const Columns& sent, double rows, const Columns& wanted) {
  Fragment result{.inputs = {{.exchange = stage}}, .rows = rows};
  for (uint32_t i = 0; i < sent.size(); ++i) result.positions[sent[i].id] = i;
  result.add(0, wanted, {}, [&](wire::Operator::Builder out) {
    out.setReceive(as_list(result.positions_of(wanted)));
  });
  result.splits_by_rows = true;
  note(result, [&] { return fmt::format("receive from stage {}", stage + 1); });
  return result;
}

Fragment Stager::gather(Fragment fragment, const Columns& columns, size_t row_limit) {
  if (fragment.grouping.kind == Grouping::Kind::single) return fragment;
  const double rows = fragment.rows;
  note(fragment, [] { return "send to one reducer, in source order"; });
  const uint32_t stage = seal_in_order(std::move(fragment), columns);
  plan_.stages[stage].row_limit = row_limit;
  Fragment result = receive(stage, columns, rows, columns);
  result.role = Role::REDUCER;
  return result;
}

Fragment Stager::broadcast(Fragment fragment, const Columns& columns) {
  // What is one bare read already, such as of VALUES or of an earlier stage, needs no stage of its
  // own.
  const bool is_bare = fragment.grouping.kind == Grouping::Kind::single &&
                       fragment.operators.size() == 1 && !fragment.operators[0]->isReadFiles();
  if (!is_bare) {
    const double rows = fragment.rows;
    note(fragment, [] { return "broadcast, because every group of a later stage sees it whole"; });
    fragment = receive(seal_in_order(std::move(fragment), columns), columns, rows, columns);
  }
  fragment.forbid_splits();
  for (StageInput& input : fragment.inputs) input.shared = true;
  return fragment;
}

Fragment Stager::shuffle(Fragment fragment, const Columns& columns, Shuffle how) {
  const double rows = fragment.rows;
  const std::string by =
      fmt::format("{} of {}", describe(how.scheme), explains_ ? describe(how.keys) : "");
  note(fragment, [&] { return fmt::format("shuffle by {}, because {}", by, how.reason); });
  const Positions positions = fragment.positions;
  const std::vector<uint32_t> keep = fragment.positions_of(columns);
  const uint32_t stage = seal(std::move(fragment), [&](wire::Stage::Sink::Builder sink) {
    auto out = sink.initShuffle();
    write_expressions(out.initKeys(), how.keys, positions);
    write_scheme(out.initScheme(how.scheme.size()), how.scheme);
    out.setUnmatched(how.unmatched);
    out.setKeep(as_list(keep));
  });
  plan_.stages[stage].unmatched = std::move(how.complaint);
  Fragment result = receive(stage, columns, rows, columns);
  result.grouping = {
      .kind = Grouping::Kind::other, .listed = {}, .keyed_by = {stage}, .description = "by " + by};
  for (size_t level = 0; explains_ && level < how.scheme.size(); ++level) {
    const Expr& key = *how.keys[level];
    result.grouping.labels.push_back({describe(key), how.scheme[level], key.type});
  }
  return result;
}

Fragment Stager::shuffle_by_hash(Fragment fragment, const Columns& columns, const Exprs& keys,
                                 double rows, std::string_view purpose) {
  constexpr double bucket_rows = 250'000;
  const auto buckets = static_cast<uint32_t>(std::clamp(rows / bucket_rows, 8.0, 256.0));
  const ExprPtr key = keys.size() == 1 ? keys[0] : raw_call("hash", keys, types::int64, {});
  Fragment result = shuffle(
      std::move(fragment), columns,
      {.keys = {key},
       .scheme = {Level::hashed(buckets)},
       .reason = fmt::format("the rows are not partitioned by the keys of the {}", purpose)});
  result.role = Role::REDUCER;
  result.grouping.kind = Grouping::Kind::hashed;
  for (const auto position : result.origins_of(keys))
    result.grouping.keys.emplace_back(position.has_value(), position.value_or(0));
  return result;
}

}  // namespace weft::plan
