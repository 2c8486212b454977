#include <algorithm>

#include <fmt/format.h>

#include "codecs/wire_types.hpp"
#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

/// Fewer rows than this are brought to one group, not spread over several.
constexpr double least_shuffled_rows = 50'000;

/// Makes a fragment's output just these values, in this order.
void give(Fragment& rows, const Exprs& values) {
  Columns columns;
  for (const ExprPtr& value : values)
    columns.push_back(private_column(columns.size(), value->type));
  rows.project(columns, values);
  rows.arrange(columns);
}

/// One fragment with the operators of all, and what is known of `main`.
Fragment joined(std::vector<Fragment> inputs, size_t main) {
  Fragment result{.role = inputs[main].role,
                  .grouping = inputs[main].grouping,
                  .order = inputs[main].order,
                  .fixed = inputs[main].fixed,
                  .rows = inputs[main].rows,
                  .drops_rows = true};
  for (Fragment& input : inputs) {
    if (inputs.size() == 1) result.steps = std::exchange(input.steps, {});
    result.absorb(std::move(input));
  }
  return result;
}

}  // namespace

void Stager::cogroup(const Node& node, const CallPlugin& call, std::vector<Fragment>& inputs,
                     Setting setting) {
  std::vector<size_t> keyed;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (call.inputs[i].kind == WEFT_KEYED) keyed.push_back(i);
  }
  if (keyed.empty()) return;
  Fragment& first = inputs[keyed[0]];
  bool in_place = keyed.size() == 1 ? first.is_partitioned_by(call.inputs[keyed[0]].keys)
                                    : std::ranges::all_of(keyed, [&](size_t i) {
                                        return share_scheme(first.grouping, inputs[i].grouping);
                                      });
  for (size_t level = 0; in_place && keyed.size() > 1 && level < first.grouping.keys.size();
       ++level) {
    in_place = false;
    for (size_t k = 0; k < call.main().keys.size(); ++k) {
      in_place = in_place || std::ranges::all_of(keyed, [&](size_t i) {
                   return inputs[i].is_key(*call.inputs[i].keys[k], level);
                 });
    }
  }
  if (!in_place && !std::ranges::all_of(keyed, [&](size_t i) { return is_local(inputs[i]); })) {
    forbid_by_partition(setting, "PARTITION BY, which is not that of the tables");
    double rows = 0;
    for (const size_t i : keyed) rows += inputs[i].rows;
    for (const size_t i : keyed) {
      const Columns& columns = node.children[i]->columns;
      inputs[i] = call.main().keys.empty() || rows < least_shuffled_rows
                      ? gather(std::move(inputs[i]), columns)
                      : shuffle_by_hash(std::move(inputs[i]), columns, call.inputs[i].keys, rows,
                                        "PARTITION BY");
      inputs[i].role = Role::MAPPER;
    }
  }
  for (const size_t i : std::span(keyed).subspan(1)) add_groups(first.grouping, inputs[i].grouping);
}

Fragment Stager::lower(const Node& node, const CallPlugin& call, Setting setting) {
  const auto main = static_cast<size_t>(&call.main() - call.inputs.data());
  std::vector<Fragment> inputs;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    inputs.push_back(lower(*node.children[i], call.inputs[i].kind == WEFT_DIMENSION
                                                  ? Setting{setting.function_tables}
                                                  : setting));
  }
  if (!call.stays_in_place) cogroup(node, call, inputs, setting);
  // There must be an instance to drain, even if there are no rows.
  Grouping& groups = inputs[main].grouping;
  if (!setting.by_partition && groups.kind == Grouping::Kind::stored && groups.listed.empty())
    groups.listed = {GroupKey(groups.scheme.size(), std::string(null_key))};

  std::vector<uint32_t> copied_from(call.outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const CallPlugin::Input& input = call.inputs[i];
    const bool is_broadcast = input.kind == WEFT_DIMENSION && !setting.function_tables;
    if (is_broadcast) inputs[i] = gather(std::move(inputs[i]), node.children[i]->columns);
    Sort sort;
    for (const ExprPtr& key : input.keys) sort.keys.push_back({key});
    sort.keys.insert(sort.keys.end(), input.order.begin(), input.order.end());
    if (!sort.keys.empty()) add_sort(inputs[i], sort);
    if (is_broadcast) inputs[i] = broadcast(std::move(inputs[i]), node.children[i]->columns);
    Exprs values = input.keys;
    values.insert(values.end(), input.reads.begin(), input.reads.end());
    for (size_t column = 0; column < call.outputs.size(); ++column) {
      const ExprPtr& source = call.outputs[column].source;
      if (!source || call.outputs[column].input != i) continue;
      // A column that is here already keeps its first position, which is the one that the order
      // names.
      copied_from[column] =
          std::ranges::find_if(values,
                               [&](const ExprPtr& value) { return same(*value, *source); }) -
          values.begin();
      if (copied_from[column] == values.size()) values.push_back(source);
    }
    give(inputs[i], values);
  }

  std::vector<std::optional<uint32_t>> origins;
  bool keeps_order = true;
  for (size_t column = 0; column < call.outputs.size(); ++column) {
    const CallPlugin::Output& output = call.outputs[column];
    origins.push_back(output.keeps == 0
                          ? std::nullopt
                          : std::optional(output.source ? copied_from[column] : output.index));
    keeps_order = keeps_order && (output.keeps == 0 || (output.keeps & WEFT_KEEPS_ORDER) != 0);
  }
  Fragment result = joined(std::move(inputs), main);
  if (!keeps_order) result.order.clear();
  note(result, [&] {
    return fmt::format("call {} {}", call.title,
                       call.main().kind == WEFT_ANY_ROWS ? "on any rows"
                       : call.main().keys.empty()        ? "on all the rows"
                                                  : "for each " + describe(call.main().keys));
  });
  result.add(call.inputs.size(), node.columns, origins, [&](wire::Operator::Builder op) {
    auto out = op.initCallPlugin();
    out.setContract(*call.contract);
    out.setMethod(call.method);
    out.setKeyed(call.main().kind == WEFT_KEYED);
    out.setKeyCount(call.main().keys.size());
    out.setCallsOnNoRows(call.calls_on_no_rows);
    write_expressions(out.initGroupKey(), setting.function_tables ? call.group_key : Exprs{}, {});
    write_location(out.initLocation(), call.at);
    auto outputs = out.initOutputs(call.outputs.size());
    for (size_t column = 0; column < call.outputs.size(); ++column) {
      const CallPlugin::Output& output = call.outputs[column];
      if (output.kind == CallPlugin::Output::Kind::computed)
        outputs[column].setComputed(output.index);
      if (output.kind == CallPlugin::Output::Kind::key) outputs[column].setKey(output.index);
      if (output.kind != CallPlugin::Output::Kind::copy) continue;
      outputs[column].setCopy(copied_from[column]);
      outputs[column].setCursor(output.index);
    }
  });
  return result;
}

Fragment Stager::lower(const Node& node, const CallLambda& call, Setting setting) {
  std::vector<Fragment> inputs;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    Fragment rows = lower(*node.children[i], setting);
    inputs.push_back(is_local(rows) ? std::move(rows) : gather(std::move(rows), call.inputs[i]));
    inputs.back().arrange(call.inputs[i]);
  }
  Fragment result = joined(std::move(inputs), 0);
  note(result, [] { return "call a lambda"; });
  result.add(call.inputs.size(), node.columns, {}, [&](wire::Operator::Builder op) {
    auto out = op.initCallLambda();
    out.setId(call.id);
    auto schemas = out.initInputs(call.inputs.size());
    for (size_t i = 0; i < call.inputs.size(); ++i)
      write_schema(schemas.init(i, call.inputs[i].size()), schema_of(call.inputs[i]));
    write_schema(out.initOutput(node.columns.size()), schema_of(node.columns));
  });
  return result;
}

}  // namespace weft::plan
