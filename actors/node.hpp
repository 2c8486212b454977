#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "actors/abort_flags.hpp"
#include "actors/admission.hpp"
#include "actors/library_exchange.hpp"
#include "actors/scheduler.hpp"
#include "dataflow/plan/roster.hpp"

namespace weft {

class SegmentCache;
namespace plan {
class JobList;
struct SessionState;
}  // namespace plan

namespace stream {
class Board;
}

struct NodeSettings {
  uint32_t id = coordinator_node;
  std::filesystem::path data_folder;
  unsigned threads = 1;
  size_t memory_bytes = SIZE_MAX;
  /// The node only coordinates. Otherwise it runs tasks itself.
  bool has_workers = false;
  /// For tests: the actors run only when `run_one` is called.
  bool deterministic = false;
  /// Whether writes are synced to the disk.
  bool durable = false;
  /// How long a job waits while there is no worker, before it fails.
  std::chrono::nanoseconds worker_wait{0};
  /// It is a server, whose streams are durable if its writes are.
  bool serves = false;
  /// For spills. If empty, the data folder.
  std::filesystem::path scratch_folder;
  /// Takes a line for each event that an operator should know of, from any thread. May be empty.
  std::function<void(std::string_view)> log;
  /// Where the segments are, as `DataFolder::store_of` says. If empty, the data folder is asked.
  std::string segment_store;
  /// For local copies of segments, in the scratch folder. If 0, a share of the room there.
  size_t cache_bytes = 0;
};

/// The task in which a plugin ended a worker.
struct Crash {
  uint64_t job;
  uint32_t stage;
  uint32_t task;
  uint32_t attempt;
  Error error;
};

/// The actors of one process, and the delivery of envelopes to them.
class Node {
 public:
  /// The transport must outlive it, and must call `deliver`, `add_worker` and `lose_worker` from
  /// one thread.
  Node(NodeSettings settings, Transport& transport);
  ~Node();

  /// Envelopes for the client of this session go to `mailbox`.
  void add_client(uint64_t session, std::shared_ptr<plan::SessionState> state,
                  Scheduler::Mailbox mailbox);
  /// Aborts its statements, ends its subscriptions and frees its IMDCs.
  void remove_client(uint64_t session);

  /// An "execute" starts its planner. An envelope for a planner that has ended is dropped.
  void deliver(const Envelope& envelope);
  /// Each tells the running planners and the streams. The id of a worker is never used again.
  void add_worker(WorkerInfo worker);
  void lose_worker(uint32_t worker, const std::string& why, const std::optional<Crash>& crash = {});

  bool run_one() { return scheduler_.run_one(); }
  void advance_clock(std::chrono::nanoseconds span) { scheduler_.advance_clock(span); }

 private:
  void route(const Envelope& envelope);
  void start_planner(const Envelope& request);
  void start_streams();
  /// Puts an envelope in the mailbox of each planner, and of the stream actor.
  template <class Fill>
  void announce(const Fill& fill);
  /// Frees what a session holds, if its client has left and none of its planners remains.
  void reap_session(uint64_t session);

  NodeSettings settings_;
  Transport& transport_;
  std::unique_ptr<SegmentCache> segments_;
  AbortFlags aborts_;
  std::shared_ptr<MemoryBudget> budget_;
  Admission admission_;
  LibraryExchange libraries_{transport_};
  std::shared_ptr<Roster> roster_;
  std::shared_ptr<plan::JobList> jobs_;
  std::shared_ptr<stream::Board> board_;
  std::shared_ptr<std::atomic<uint64_t>> last_piece_id_ =
      std::make_shared<std::atomic<uint64_t>>(0);
  std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<plan::SessionState>> sessions_;
  std::map<Address, Scheduler::Mailbox> mailboxes_;
  Scheduler scheduler_;  ///< Last, so that the actors stop before what they use goes.
};

}  // namespace weft
