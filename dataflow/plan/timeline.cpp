#include "dataflow/plan/timeline.hpp"

namespace weft::plan {
namespace {

using Span = Profile::Span;

std::vector<Span> joined(const std::vector<Span>& spans, Profile::Time widest) {
  std::vector<Span> fewer;
  for (const Span& span : spans) {
    if (fewer.empty() || span.ended - fewer.back().began > widest) {
      fewer.push_back(span);
      continue;
    }
    Span& last = fewer.back();
    if (span.ended - span.began > last.ended - last.began) last.stage = span.stage;
    last.tasks += span.tasks;
    last.ended = span.ended;
    last.is_done = last.is_done && span.is_done;
  }
  return fewer;
}

}  // namespace

void Timeline::add(Address runner, Span span) {
  spans_[runner].push_back(span);
  if (++count_ > limit()) coarsen(span.ended);
}

// Any two neighbours that are left cover more than `widest`, so about half the limit are.
void Timeline::coarsen(Profile::Time now) {
  const Profile::Time widest = now / static_cast<int64_t>(limit() / 4 / spans_.size());
  count_ = 0;
  for (auto& [runner, spans] : spans_) {
    spans = joined(spans, widest);
    count_ += spans.size();
  }
}

std::vector<Profile::Runner> Timeline::runners() const {
  std::vector<Profile::Runner> all;
  all.reserve(spans_.size());
  for (const auto& [runner, spans] : spans_) {
    all.push_back(
        {runner.node, runner.role == Role::REDUCER, static_cast<uint32_t>(runner.index), spans});
  }
  return all;
}

}  // namespace weft::plan
