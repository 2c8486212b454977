#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

/// Whether the groups come in the order of these keys, each with one value of them.
bool is_grouped_by(const Fragment& rows, const Exprs& keys) {
  const Grouping& grouping = rows.grouping;
  if (grouping.kind != Grouping::Kind::stored || grouping.keys.size() < keys.size()) return false;
  for (size_t level = 0; level < keys.size(); ++level) {
    if (grouping.scheme[level].kind != Level::Kind::value || !rows.is_key(*keys[level], level))
      return false;
  }
  return true;
}

}  // namespace

// Each key is made a group, so that the chunks of one file come together, and one file is open.
Plan Stager::to_files(NodePtr root, const Columns& written, const Columns& keys,
                      const Bytes& settings, ImdcUse& use) {
  Stager stager(use);
  stager.may_be_slight_ = true;
  Fragment rows = stager.optimise_and_lower(std::move(root));
  if (!keys.empty() && !is_grouped_by(rows, column_refs(keys))) {
    rows = stager.shuffle(std::move(rows), written,
                          {.keys = column_refs(keys),
                           .scheme = Scheme(keys.size()),
                           .reason = "each key has a folder of its own"});
  }
  rows.arrange(written);
  stager.note(rows, [] { return "encode chunks of files, which are joined in source order"; });
  stager.seal(std::move(rows),
              [&](wire::Stage::Sink::Builder sink) { sink.setExport(as_data(settings)); });
  stager.plan_.result = {{"folder", types::blob}, {"chunk", types::blob}};
  return std::move(stager.plan_);
}

}  // namespace weft::plan
