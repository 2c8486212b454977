#include "actors/task_actor.hpp"

#include <algorithm>

#include "dataflow/function/plugin_crash.hpp"

namespace weft {
namespace {

constexpr std::chrono::microseconds time_slice{2'000};
/// A task has so many steps even when memory is short, so that a small one never waits for long.
constexpr size_t assured_steps = 10;
constexpr std::chrono::milliseconds admission_wait{2};
constexpr size_t most_unanswered_stores = 2;
constexpr int ticket_bits = 32;

}  // namespace

Actor::Next TaskActor::receive(const Envelope& envelope) {
  const Scratch::Use use(scratch_);
  auto lane = std::ranges::find(lanes_, envelope.job(), &Lane::job);
  if (lane == lanes_.end() && envelope->isRun()) lane = lanes_.insert(lane, {envelope.job()});
  if (lane != lanes_.end()) handle(envelope, *lane);
  if (envelope->isStored()) --unanswered_stores_;
  if (envelope->isAbort()) aborted_[envelope.job()] = envelope->getAbort();
  if (envelope->isForget()) forget(envelope.job());
  return can_work() ? Next::resume : Next::wait;
}

template <class Test>
void TaskActor::stop_tasks(Lane& lane, const Test& test) {
  if (lane.run && test(lane.task())) fail_task(lane, Cancellation::error());
  std::erase_if(lane.queue, [&](const Envelope& task) {
    const wire::TaskId::Reader id = task->getRun().getId();
    if (test(id)) report_failure(id, Cancellation::error());
    return test(id);
  });
}

void TaskActor::handle(const Envelope& envelope, Lane& lane) {
  if (envelope->isRun()) lane.queue.push_back(envelope);
  if (envelope->isPieces()) take_pieces(envelope, lane);
  if (envelope->isAbort())
    stop_tasks(lane, [&](auto id) { return id.getAttempt() <= envelope->getAbort(); });
  if (envelope->isTaskFailed()) {
    stop_tasks(lane, [unwanted = envelope->getTaskFailed().getId()](auto id) {
      return id.getStage() == unwanted.getStage() && id.getTask() == unwanted.getTask() &&
             id.getAttempt() == unwanted.getAttempt();
    });
  }
}

void TaskActor::forget(uint64_t job) {
  lanes_.remove_if([&](const Lane& lane) { return lane.job == job && lane.queue.empty(); });
  // The planner did not wait for these attempts, so its own "forget" may have passed their output.
  if (const auto aborted = aborted_.extract(job))
    send(partition_of(address().node), job,
         [&](wire::Envelope::Builder out) { out.setAbort(aborted.mapped()); });
}

Actor::Next TaskActor::resume() {
  const Scratch::Use use(scratch_);
  for (Lane& lane : lanes_) {
    if (lane.refused_at && now() >= *lane.refused_at + admission_wait) lane.refused_at.reset();
  }
  if (!can_work()) return Next::wait;
  lanes_.splice(lanes_.end(), lanes_, next_lane());
  Lane& lane = lanes_.back();
  try {
    step(lane);
  } catch (...) {
    fail_task(lane, Error::current());
  }
  return can_work() ? Next::resume : Next::wait;
}

std::optional<Actor::Time> TaskActor::alarm() const {
  for (const Lane& lane : lanes_) {
    if (lane.refused_at) return *lane.refused_at + admission_wait;
  }
  return std::nullopt;
}

bool TaskActor::can_work() const {
  return unanswered_stores_ < most_unanswered_stores &&
         std::ranges::any_of(lanes_, &Lane::can_work);
}

TaskActor::Lanes::iterator TaskActor::next_lane() {
  // Tasks that run side by side need their memory at once. When it is short the oldest ends first.
  const bool is_short = budget_->used_bytes() > budget_->limit_bytes() / 2;
  auto oldest = lanes_.end();
  for (auto lane = lanes_.begin(); lane != lanes_.end(); ++lane) {
    if (!lane->can_work()) continue;
    if (!is_short || lane->steps < assured_steps) return lane;
    if (oldest == lanes_.end() || lane->run_number < oldest->run_number) oldest = lane;
  }
  return oldest;
}

void TaskActor::begin_task(Lane& lane) {
  const wire::TaskId::Reader id = lane.task();
  if (const std::pair stage(id.getStage(), id.getAttempt());
      !lane.pipeline || lane.pipeline_stage != stage) {
    lanes_.remove_if([](const Lane& other) { return other.queue.empty(); });
    lane.pipeline.reset();
    lane.pipeline = std::make_unique<Pipeline>(lane.queue.front().frames().at(0));
    lane.pipeline_stage = stage;
  }
  lane.ticket = admission_.admit(lane.pipeline->wanted_bytes(lane.queue.front()->getRun()));
  if (!lane.ticket) {
    lane.refused_at = now();
    return scratch_.trim(0);
  }
  lane.run_number = ++runs_begun_;
  lane.run =
      std::make_unique<TaskRun>(lane.queue.front()->getRun(), *lane.pipeline, segments_, *budget_,
                                Cancellation(aborts_.of(lane.job), id.getAttempt()));
}

void TaskActor::step(Lane& lane) {
  const wire::TaskId::Reader id = lane.task();
  const InsideTask inside({id.getJob(), id.getStage(), id.getTask(), id.getAttempt()});
  if (!lane.run) begin_task(lane);
  if (!lane.run) return;
  ++lane.steps;
  const bool finished = lane.run->step(time_slice) == TaskRun::Progress::finished;
  if (!finished) fetch_pieces(lane);
  if (finished || !lane.run->output().unsent.empty()) store_output(lane, finished);
  if (finished) end_task(lane);
}

void TaskActor::store_output(Lane& lane, bool finished) {
  TaskOutput& output = lane.run->output();
  if (finished && !output.side_bytes.empty()) {
    const auto fill_side = [&](wire::Envelope::Builder out) {
      out.initStore().setId(lane.task());
      out.getStore().getId().setStage(lane.task().getStage() | side_stage_bit);
    };
    send(partition_of(address().node), lane.job, fill_side, std::move(output.side_bytes));
    ++unanswered_stores_;
  }
  const size_t first_index = output.pieces.size() - output.unsent.size();
  const auto fill = [&](wire::Envelope::Builder out) {
    auto store = out.initStore();
    store.setId(lane.task());
    store.setFirstIndex(first_index);
    const auto sink = lane.pipeline->plan().getSink();
    store.setFillsImdc(sink.isKeep() && sink.getKeep().getBucketPerGroup());
    if (sink.isKeep()) store.setAllowance(sink.getKeep().getAllowance());
    if (!finished) return;
    store.initReport().setId(lane.task());
    output.spilled_bytes += scratch_.paged_bytes() - paged_bytes_;
    lane.run->write_report(store.getReport());
  };
  send(partition_of(address().node), lane.job, fill, std::exchange(output.unsent, {}));
  ++unanswered_stores_;
}

void TaskActor::fetch_pieces(Lane& lane) {
  for (const PieceInbox::Request& request : lane.run->inbox().take_requests()) {
    send(request.from_imdc ? imdc_of(request.node) : partition_of(request.node), lane.job,
         [&](wire::Envelope::Builder out) {
           auto fetch = out.initFetch();
           fetch.setTicket(lane.run_number << ticket_bits | request.ticket);
           auto pieces = fetch.initPieces(request.pieces.size());
           for (size_t i = 0; i < request.pieces.size(); ++i)
             pieces.setWithCaveats(i, request.pieces[i]);
         });
  }
}

void TaskActor::take_pieces(const Envelope& envelope, Lane& lane) {
  const auto answer = envelope->getPieces();
  if (!lane.run || answer.getTicket() >> ticket_bits != static_cast<uint32_t>(lane.run_number))
    return;
  try {
    if (answer.hasError()) throw read_error(answer.getError());
    lane.run->inbox().receive(static_cast<uint32_t>(answer.getTicket()), envelope.frames());
  } catch (...) {
    fail_task(lane, Error::current());
  }
}

void TaskActor::end_task(Lane& lane) {
  lane.run.reset();
  lane.ticket.reset();
  // A block that is kept would keep its whole spill file.
  if (paged_bytes_ != scratch_.paged_bytes()) scratch_.trim(0);
  paged_bytes_ = scratch_.paged_bytes();
  lane.steps = 0;
  lane.queue.pop_front();
}

void TaskActor::fail_task(Lane& lane, const Error& failure) {
  lane.run.reset();
  lane.pipeline.reset();
  scratch_.trim(0);
  report_failure(lane.task(), failure);
  end_task(lane);
}

}  // namespace weft
