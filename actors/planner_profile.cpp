#include "actors/planner_actor.hpp"
#include "codecs/batch_bytes.hpp"
#include "codecs/wire_profile.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/plan/explain.hpp"

namespace weft {
namespace {

using Builder = wire::Envelope::Builder;

/// A statement that ends sooner sends no word of its progress.
constexpr std::chrono::milliseconds quiet_time{50};

}  // namespace

void PlannerActor::begin_profile(wire::Envelope::Execute::Reader request) {
  sends_profile_ = request.getProfiles();
  if (!sends_profile_ && !statement_->analyzes()) return;
  profiler_ = std::make_unique<plan::Profiler>(view(request.getText()),
                                               request.getOrigin().getLine(), made_at_);
}

void PlannerActor::send_progress() {
  if (!run_ || now() - began_at_ < quiet_time) return;
  if (const std::optional<float> share = meter_.news(run_->job))
    send(client_, id_, [&](Builder out) { out.setProgress(*share); });
}

void PlannerActor::send_analysis() {
  const Vector lines = plan::explain(profiler_->profile(std::nullopt));
  const Bytes rows = encode_batch({{lines}, lines.size});
  send(client_, id_, [&](Builder out) {
    write_schema(out.initStarted(1), Schema{{plan::explanation_column, lines.type}});
  });
  // It is one envelope, and so needs no credit.
  send(client_, id_, [](Builder out) { out.setRows(); }, {rows});
}

void PlannerActor::send_profile() {
  if (!sends_profile_) return;
  const Profile profile = profiler_->profile(failure_);
  if (profile.stages.empty()) return;
  send(client_, id_, [&](Builder out) { out.setProfile(as_data(encode_profile(profile))); });
}

}  // namespace weft
