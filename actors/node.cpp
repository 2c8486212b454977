#include "actors/node.hpp"

#include "actors/imdc_actor.hpp"
#include "actors/partition_actor.hpp"
#include "actors/planner_actor.hpp"
#include "actors/shard_actor.hpp"
#include "actors/stream_actor.hpp"
#include "actors/task_actor.hpp"
#include "codecs/wire_types.hpp"

namespace weft {
namespace {

/// Task output beyond this is spilled. The page cache holds it about as fast as the heap would.
constexpr size_t most_held_output_bytes = size_t{128} << 20;

using Builder = wire::Envelope::Builder;

/// Only its own planners may give a coordinator tasks or pieces.
bool is_foreign_work(const Envelope& envelope) {
  const Role role = envelope.to().role;
  return (role == Role::MAPPER || role == Role::REDUCER || role == Role::PARTITION) &&
         (envelope.from().node != coordinator_node || envelope.from().role == Role::CLIENT);
}

bool is_planner_of(uint64_t session, const Address& address) {
  return address.role == Role::PLANNER && session_of(address.index) == session;
}

NodeSettings with_defaults(NodeSettings settings) {
  if (settings.scratch_folder.empty()) settings.scratch_folder = settings.data_folder;
  if (settings.segment_store.empty())
    settings.segment_store = DataFolder::store_of(settings.data_folder);
  if (!settings.log) settings.log = [](std::string_view /*line*/) {};
  return settings;
}

std::unique_ptr<SegmentCache> cache_for(const NodeSettings& settings) {
  const bool syncs = settings.durable && settings.id != coordinator_node;
  return std::make_unique<SegmentCache>(
      SegmentStore::at(settings.segment_store,
                       syncs ? SegmentStore::Sync::writer : SegmentStore::Sync::commit),
      settings.scratch_folder, settings.cache_bytes);
}

}  // namespace

Node::Node(NodeSettings settings, Transport& transport)
    : settings_(with_defaults(std::move(settings))),
      transport_(transport),
      segments_(cache_for(settings_)),
      budget_(std::make_shared<MemoryBudget>(settings_.memory_bytes, settings_.scratch_folder)),
      admission_(settings_.memory_bytes),
      roster_(std::make_shared<Roster>()),
      jobs_(std::make_shared<plan::JobList>()),
      board_(std::make_shared<stream::Board>()),
      scheduler_(settings_.deterministic ? 0
                 : settings_.has_workers ? 1
                                         : settings_.threads) {
  if (settings_.serves) start_streams();  // Statements must find the stored definitions.
  if (!settings_.has_workers) roster_->add({settings_.id, settings_.threads, true, "localhost"});
  // A coordinator with workers runs only the tasks that read its system tables.
  const unsigned threads = settings_.has_workers ? 1 : settings_.threads;
  const auto spawn = [&]<class Kind>(std::type_identity<Kind>, Address address, auto&&... more) {
    mailboxes_[address] = scheduler_.spawn(std::make_unique<Kind>(address, transport, more...),
                                           Scheduler::Placement::pool);
  };
  const size_t imdc_bytes = settings_.memory_bytes / 4;
  spawn(std::type_identity<PartitionActor>{}, partition_of(settings_.id), *segments_,
        settings_.scratch_folder, std::min(most_held_output_bytes, settings_.memory_bytes / 8),
        imdc_bytes);

  for (const Role role : {Role::MAPPER, Role::REDUCER}) {
    for (unsigned index = 0; index < threads; ++index) {
      spawn(std::type_identity<TaskActor>{}, {settings_.id, role, index}, budget_, 2 * threads,
            admission_, *segments_, aborts_);
    }
  }
  if (settings_.has_workers) return;
  spawn(std::type_identity<ImdcActor>{}, imdc_of(settings_.id), settings_.scratch_folder,
        imdc_bytes);
  for (unsigned index = 0; index < threads; ++index)
    spawn(std::type_identity<ShardActor>{}, shard_holder(settings_.id, index));
}

Node::~Node() {
  // A mailbox holds its actor, which the scheduler must outlive.
  const std::lock_guard lock(mutex_);
  mailboxes_.clear();
}

void Node::add_client(uint64_t session, std::shared_ptr<plan::SessionState> state,
                      Scheduler::Mailbox mailbox) {
  const std::lock_guard lock(mutex_);
  state->id = session;
  state->streams = board_;
  state->roster = roster_;
  state->jobs = jobs_;
  state->imdcs.share_piece_ids(last_piece_id_);
  sessions_[session] = std::move(state);
  mailboxes_[{settings_.id, Role::CLIENT, session}] = std::move(mailbox);
}

void Node::remove_client(uint64_t session) {
  const std::lock_guard lock(mutex_);
  const Address client = client_of(session);
  if (mailboxes_.erase(client) == 0) return;
  for (const auto& [address, mailbox] : mailboxes_) {
    if (address == stream_actor)
      mailbox(
          Envelope::build(client, address, 0, [&](Builder out) { out.setClientLeft(session); }));
    if (!is_planner_of(session, address)) continue;
    aborts_.raise(address.index, every_attempt);
    mailbox(Envelope::build(client, address, address.index,
                            [](Builder out) { out.setAbort(every_attempt); }));
  }
  reap_session(session);
}

void Node::reap_session(uint64_t session) {
  if (mailboxes_.contains(client_of(session))) return;
  const auto next = mailboxes_.lower_bound(planner_of(session << 32));
  if (next != mailboxes_.end() && is_planner_of(session, next->first)) return;
  const auto state = sessions_.extract(session);
  if (!state) return;
  plan::ImdcSet& imdcs = state.mapped()->imdcs;
  while (!imdcs.all().empty()) imdcs.remove(imdcs.all().begin()->first);
  for (const auto& [node, ids] : imdcs.take_garbage()) {
    if (!roster_->find(node)) continue;
    transport_.send(
        Envelope::build(client_of(session), imdc_of(node), 0,
                        [&, &dropped = ids](Builder out) { out.setDrop(as_list(dropped)); }));
  }
}

void Node::deliver(const Envelope& envelope) {
  for (const Envelope& ready : libraries_.pass(envelope)) route(ready);
}

void Node::route(const Envelope& envelope) {
  if (settings_.has_workers && is_foreign_work(envelope)) return;
  std::unique_lock lock(mutex_);
  if (envelope->isAbort()) aborts_.raise(envelope.job(), envelope->getAbort());
  if (envelope->isExecute()) start_planner(envelope);
  if (envelope.to() == stream_actor && !mailboxes_.contains(stream_actor)) start_streams();
  const auto found = mailboxes_.find(envelope.to());
  if (found == mailboxes_.end()) return;
  // The receiver may run at once, in this thread's place, and want the lock.
  const Scheduler::Mailbox mailbox = found->second;
  if (envelope.to().role != Role::CLIENT) lock.unlock();
  mailbox(envelope);
}

void Node::start_planner(const Envelope& request) {
  const uint64_t job = request.job();
  const uint64_t session = request.from().index;
  if (!mailboxes_.contains(client_of(session)) || mailboxes_.contains(planner_of(job))) return;
  auto planner = std::make_unique<PlannerActor>(
      job, transport_, sessions_.at(session),
      PlannerActor::Settings{settings_.worker_wait, settings_.log, budget_},
      Cancellation(aborts_.of(job), every_attempt));
  mailboxes_[planner_of(job)] =
      scheduler_.spawn(std::move(planner), Scheduler::Placement::own_thread, [this, job, session] {
        const std::lock_guard lock(mutex_);
        mailboxes_.erase(planner_of(job));
        reap_session(session);
      });
}

void Node::start_streams() {
  const stream::Settings settings{.data_folder = settings_.data_folder,
                                  .syncs_tables = settings_.durable,
                                  .is_stored = settings_.durable && settings_.serves,
                                  .has_workers = settings_.has_workers,
                                  .memory_bytes = settings_.memory_bytes,
                                  .worker_wait_ns = settings_.worker_wait.count()};
  mailboxes_[stream_actor] = scheduler_.spawn(
      std::make_unique<StreamActor>(transport_, settings, roster_, board_, *segments_),
      Scheduler::Placement::own_thread);
}

template <class Fill>
void Node::announce(const Fill& fill) {
  for (const auto& [address, mailbox] : mailboxes_) {
    if (address.role == Role::PLANNER || address == stream_actor)
      mailbox(Envelope::build(address, address, address.index, fill));
  }
}

void Node::add_worker(WorkerInfo worker) {
  const std::lock_guard lock(mutex_);
  const uint32_t id = worker.id;
  roster_->add(std::move(worker));
  announce([&](Builder out) { out.setNodeJoined(id); });
}

void Node::lose_worker(uint32_t worker, const std::string& why, const std::optional<Crash>& crash) {
  const std::lock_guard lock(mutex_);
  if (!roster_->remove(worker, why)) return;
  announce([&](Builder out) {
    auto loss = out.initNodeLost();
    loss.setNode(worker);
    loss.setWhy(as_text(why));
    if (!crash) return;
    auto id = loss.initCrash().initId();
    id.setJob(crash->job);
    id.setStage(crash->stage);
    id.setTask(crash->task);
    id.setAttempt(crash->attempt);
    write_error(loss.getCrash().initError(), crash->error);
  });
}

}  // namespace weft
