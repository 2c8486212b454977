#include "actors/planner_actor.hpp"

#include "codecs/batch_bytes.hpp"
#include "codecs/errors.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/plan/file_export.hpp"

namespace weft {
namespace {

using Builder = wire::Envelope::Builder;
using State = plan::JobList::State;

Roster::Workers coordinator_alone() {
  return {{coordinator_node, std::make_shared<Roster::Worker>(WorkerInfo{coordinator_node})}};
}

}  // namespace

PlannerActor::PlannerActor(uint64_t job, Transport& transport,
                           std::shared_ptr<plan::SessionState> session, Settings settings,
                           Cancellation cancellation)
    : Actor(planner_of(job), transport),
      id_(job),
      transport_(transport),
      session_(std::move(session)),
      settings_(std::move(settings)),
      cancellation_(std::move(cancellation)),
      workers_(session_->roster->workers()) {}

template <class Work>
Actor::Next PlannerActor::step(const Work& work) {
  const Scratch::Use use(scratch_);
  bool done = false;
  try {
    work();
    send_progress();
    done = !failure_ && proceed();
    if (done && statement_->analyzes()) send_analysis();
  } catch (...) {
    fail(Error::current());
  }
  report(waiting_since_ ? State::waiting : State::running);
  if (!done && !(failure_ && has_stopped())) return Next::wait;
  if (feeder_) feeder_->end();
  if (awaits_streams()) return Next::wait;
  // The stream's failure is at an earlier event than one in reading further events.
  if (feeder_ && feeder_->failure()) failure_ = feeder_->failure();
  end();
  return Next::quit;
}

Actor::Next PlannerActor::receive(const Envelope& envelope) {
  return step([&] { handle(envelope); });
}

Actor::Next PlannerActor::resume() {
  return step([&] { review_tasks(); });
}

void PlannerActor::handle(const Envelope& envelope) {
  if (envelope->isExecute()) {
    client_ = envelope.from();
    began_at_ = reviewed_at_ = now();
    session_->jobs->add(id_, view(envelope->getExecute().getText()));
    statement_ = std::make_unique<plan::Statement>(*session_, envelope, cancellation_);
    begin_profile(envelope->getExecute());
  }
  if (envelope->isNodeJoined()) add_worker(envelope->getNodeJoined());
  if (envelope->isNodeLost()) lose_worker(envelope->getNodeLost());
  if (envelope->isHeld()) take_held(envelope);
  if (envelope->isTaken()) {
    awaits_change_ = false;
    if (feeder_) feeder_->take(envelope->getTaken());
    if (const auto failure = read_failure(envelope->getTaken())) throw Error(*failure);
  }
  if (envelope->isAbort()) throw Cancellation::error();
  if (envelope->isPull()) ++credit_;
  if (!run_) return;
  if (envelope->isDone()) {
    run_->dispatcher.take_answer(TaskKey::of(envelope->getDone().getId()), true);
    if (is_running()) run_->job.finish_task(envelope->getDone(), now());
  }
  if (envelope->isTaskFailed()) {
    const TaskKey key = TaskKey::of(envelope->getTaskFailed().getId());
    run_->dispatcher.take_answer(key, false);
    if (!is_running() || !run_->job.is_wanted(key)) return;
    const Error failure = read_error(envelope->getTaskFailed().getError());
    run_->job.fail_task(key, failure, now());
    log("will try a task again: " + failure.cause());
  }
  if (envelope->isPieces() && is_running()) forward_result(envelope, *run_);
}

bool PlannerActor::proceed() {
  while (run_ || start_job()) {
    Run& run = *run_;
    if (run.phase == Run::Phase::running) {
      if (!advance(run)) return false;
      run.phase = Run::Phase::handing;
      hand_over(run.job);
    }
    if (!handing_on_.empty()) return false;
    if (std::exchange(run.phase, Run::Phase::stopping) == Run::Phase::handing)
      run.dispatcher.abort();
    // A task here may be calling the program's own code. One on a worker can do no harm.
    if (run.dispatcher.is_running_here()) return false;
    cancellation_.check();
    statement_->commit(run.job, std::exchange(spilled_, {}));
    if (statement_->file_export() && !run.job.plan().result.empty())
      rows_sent_ = 0;  // It may start over.
    end_job();
  }
  return feed();
}

bool PlannerActor::start_job() {
  std::optional<plan::Plan> plan = statement_->next_plan(live_nodes());
  if (auto work = std::exchange(statement_->stream_work(), std::nullopt); work && !feeder_)
    start_stream_work(std::move(*work));
  if (!plan) return false;
  drop_garbage();
  if (const Schema& result = plan->result; !result.empty()) {
    const auto earlier = std::exchange(result_lineage_, plan->lineage());
    if (!earlier && is_for_client())
      send(client_, id_,
           [&](Builder out) { write_schema(out.initStarted(result.size()), result); });
    if (rows_sent_ != 0 && earlier != result_lineage_) {
      throw Error(ErrorKind::unavailable,
                  "some of an IMDC was lost with its worker, and computing it again may not give "
                  "the rows that were sent",
                  "run the statement again");
    }
  }
  Roster::Workers workers = plan->stays_on_coordinator ? coordinator_alone() : workers_;
  run_.emplace(plan::Job(id_, std::move(*plan), std::move(workers), next_attempt_), transport_,
               profiler_.get());
  meter_.begin_job(statement_->job_portion());
  if (profiler_) profiler_->begin_job(run_->job.plan());
  return true;
}

bool PlannerActor::advance(Run& run) {
  if (run.job.finished()) return true;
  if (run.job.workers().empty()) {
    await_worker();
    return false;
  }
  waiting_since_.reset();
  run.dispatcher.hand_out(now());
  const bool is_wanted = feeder_ ? feeder_->has_credit() : credit_ != 0 || !is_for_client();
  if (run.fetching.empty() && is_wanted) fetch_result(run);
  return false;
}

void PlannerActor::fetch_result(Run& run) {
  run.fetching = run.job.next_result();
  if (run.fetching.empty()) return;
  send(partition_of(run.fetching[0].node), id_, [&](Builder out) {
    out.initFetch().setTicket(++fetch_ticket_);
    out.getFetch().setLast(true);
    write_list(out.getFetch().initPieces(run.fetching.size()), run.fetching,
               [](auto to, const plan::Job::Output& piece) { piece.write(to); });
  });
}

void PlannerActor::forward_result(const Envelope& pieces, Run& run) {
  if (run.fetching.empty() || pieces->getPieces().getTicket() != fetch_ticket_) return;
  if (pieces->getPieces().hasError()) throw read_error(pieces->getPieces().getError());
  if (pieces.frames().size() != run.fetching.size())
    throw Error(ErrorKind::damaged, "some of the result did not arrive");
  std::vector<Bytes> unsent;
  for (size_t i = 0; i < run.fetching.size(); ++i) {
    const Bytes& frame = pieces.frames()[i];
    const size_t rows = BatchReader(frame).rows();
    if (rows != run.fetching[i].rows)
      throw error(ErrorKind::damaged, "an exchange sent {} rows, and {} arrived",
                  run.fetching[i].rows, rows);
    run.result_rows += rows;
    if (run.result_rows <= rows_sent_) continue;
    const size_t fresh = run.result_rows - std::exchange(rows_sent_, run.result_rows);
    unsent.push_back(fresh == rows ? frame
                                   : encode_batch(decode_batch(frame).slice(rows - fresh, fresh)));
  }
  run.job.delivered(std::exchange(run.fetching, {}));
  if (feeder_) {
    for (const Bytes& events : unsent) feeder_->send(events);
  } else if (plan::FileExport* files = statement_->file_export()) {
    for (const Bytes& chunk : unsent) files->write(chunk);
  } else if (is_for_client() && !unsent.empty()) {
    send(client_, id_, [](Builder out) { out.setRows(); }, std::move(unsent));
    --credit_;
  }
}

void PlannerActor::hand_over(const plan::Job& job) {
  for (const plan::Handover& handover : statement_->collect(job, live_nodes())) {
    send(partition_of(handover.node), id_, [&](wire::Envelope::Builder out) {
      auto hand = out.initHand();
      hand.setIds(as_list(handover.ids));
      hand.setAllowance(handover.allowance_bytes);
      write_list(hand.initPieces(handover.pieces.size()), handover.pieces,
                 [](auto to, const plan::Job::Output& piece) { piece.write(to); });
    });
    handing_on_.insert(handover.node);
  }
}

void PlannerActor::take_held(const Envelope& envelope) {
  if (!handing_on_.extract(envelope.from().node)) return;
  if (envelope->getHeld().hasError()) throw read_error(envelope->getHeld().getError());
  for (const uint64_t id : envelope->getHeld().getSpilled()) spilled_.insert(id);
}

void PlannerActor::end_job() {
  if (!run_) return;
  run_->dispatcher.forget();
  next_attempt_ = run_->job.attempt() + 1;
  earlier_progress_ = earlier_progress_ + run_->job.progress();
  meter_.end_job(run_->job);
  if (profiler_) profiler_->end_job(run_->job);
  run_.reset();
}

void PlannerActor::drop_garbage() {
  for (const auto& [node, ids] : session_->imdcs.take_garbage()) {
    if (workers_.contains(node))
      send(imdc_of(node), id_, [&, &dropped = ids](Builder out) { out.setDrop(as_list(dropped)); });
  }
}

void PlannerActor::end() {
  const bool removes_files = statement_ && statement_->removes_files();
  end_job();
  statement_.reset();
  for (const auto& [node, worker] : workers_) {
    if (removes_files) send(partition_of(node), id_, [](Builder out) { out.setForget(true); });
  }
  drop_garbage();
  const bool was_cancelled = failure_ && failure_->kind() == ErrorKind::cancelled;
  report(was_cancelled ? State::cancelled : failure_ ? State::failed : State::finished);
  if (failure_) log(was_cancelled ? "was cancelled" : "failed: " + failure_->cause());
  const bool in_transaction = session_->transaction.is_open();
  session_.reset();
  send_profile();
  send(client_, id_, [&](Builder out) {
    out.setInTransaction(in_transaction);
    failure_ ? write_error(out.initFailed(), *failure_) : out.setFinished();
  });
}

std::set<uint32_t> PlannerActor::live_nodes() const {
  std::set<uint32_t> nodes;
  for (const auto& [node, worker] : workers_) nodes.insert(nodes.end(), node);
  return nodes;
}

void PlannerActor::report(State state) const {
  session_->jobs->update(id_, state,
                         run_ ? earlier_progress_ + run_->job.progress() : earlier_progress_);
}

void PlannerActor::log(std::string_view event) const {
  settings_.log(fmt::format("job {} of session {} {}", id_, session_of(id_), event));
}

}  // namespace weft
