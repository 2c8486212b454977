#include "dataflow/plan/stage.hpp"

#include "codecs/hash.hpp"
#include "dataflow/plan/signature.hpp"

namespace weft::plan {

std::set<uint32_t> Stage::needs() const {
  std::set<uint32_t> earlier(keyed_by.begin(), keyed_by.end());
  for (const StageInput& input : inputs) {
    if (input.exchange) earlier.insert(*input.exchange);
  }
  return earlier;
}

std::vector<std::string> Stage::plugin_functions() const {
  std::vector<std::string> names;
  const Message<wire::Stage> stage(pipeline);
  for (const auto each : stage->getOperators()) {
    if (each.isCallPlugin())
      names.emplace_back(view(each.getCallPlugin().getContract().getFunction()));
  }
  return names;
}

std::set<uint32_t> Plan::needed_stages() const {
  std::set<uint32_t> needed{static_cast<uint32_t>(stages.size() - 1)};
  for (uint32_t stage = stages.size(); stage-- > 0;) {
    if (needed.contains(stage)) needed.merge(stages[stage].needs());
  }
  return needed;
}

uint64_t Plan::lineage() const {
  uint64_t hash = 0;
  for (const Stage& stage : stages) {
    hash = chained(hash, hash_bytes(stage.pipeline.span()));
    for (const StageInput& input : stage.inputs) {
      for (const StageInput::Part& part : input.parts)
        hash = chained(chained(hash, part.lineage), part.rows);
    }
  }
  return hash;
}

}  // namespace weft::plan
