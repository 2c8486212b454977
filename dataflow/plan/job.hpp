#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <vector>

#include <weft/profile.hpp>

#include "dataflow/plan/group_split.hpp"
#include "dataflow/plan/job_list.hpp"
#include "dataflow/plan/roster.hpp"
#include "dataflow/plan/task_queue.hpp"

namespace weft::plan {

/// The progress of one plan: which task runs next, which attempt of each counts, and where its
/// output lies. Tasks are cut by the data alone, so their output is the same wherever and however
/// often they run. It does no I/O; the planner actor carries out what it decides.
class Job {
 public:
  using Time = std::chrono::nanoseconds;

  struct TaskKey {
    uint32_t stage;
    uint32_t task;
    uint32_t attempt;

    static TaskKey of(wire::TaskId::Reader id) {
      return {id.getStage(), id.getTask(), id.getAttempt()};
    }
    void write(wire::TaskId::Builder out, uint64_t job) const;
    auto operator<=>(const TaskKey&) const = default;
  };

  /// What a runner is ready to take.
  enum class Offer : uint8_t {
    own,     ///< It is idle, and takes a task whose home is its node.
    any,     ///< It is idle, and the homes of the tasks that are left are not.
    queued,  ///< It has a task already, and would queue this one.
  };

  /// A piece that a task has left with the partition actor of its node.
  struct Output {
    GroupKey bucket;
    uint32_t node;
    TaskKey task;
    uint32_t index;
    size_t rows;
    size_t bytes;

    void write(wire::PieceRef::Builder out) const;
  };

  /// A task that calls a plugin.
  struct PluginTask {
    uint64_t identity;  ///< The same if the statement is planned again.
    std::string description;
  };

  /// The jobs of one statement share its id, and are told apart by their attempts.
  Job(uint64_t id, Plan plan, Roster::Workers workers, uint32_t first_attempt = 1);

  uint64_t id() const { return id_; }
  const Plan& plan() const { return plan_; }
  const Roster::Workers& workers() const { return workers_; }
  /// The number that the next attempt gets. It rises before any task is started again.
  uint32_t attempt() const { return attempt_; }
  const JobList::Progress& progress() const { return progress_; }

  /// Whether `start_task` might give a task for some node.
  bool has_task(Role role, Offer offer) const;
  std::optional<TaskKey> start_task(uint32_t node, Role role, Offer offer, Time now);
  void write_task(wire::Task::Builder out, TaskKey key) const;
  /// The running attempts that have taken far longer than the finished tasks of their stage.
  std::vector<TaskKey> stragglers(Time now) const;
  /// A further attempt beside a straggler, if `node` may run one.
  std::optional<TaskKey> start_spare(TaskKey straggler, uint32_t node, Time now);
  /// An attempt has left its runner, wanted or not.
  void vacate(uint32_t stage, uint32_t node);

  /// Whether anything still waits for this attempt.
  bool is_wanted(TaskKey key) const;
  /// Publishes an attempt if it is wanted, and gives up any other of its task. Throws if its stage
  /// then turns out to have failed.
  void finish_task(wire::TaskReport::Reader report, Time now);
  /// Throws `failure`, unless the attempt is not wanted or may have failed because a node has gone
  /// whose loss is not yet known. The task then rests for a while, or until a loss.
  void fail_task(TaskKey key, const Error& failure, Time now);
  bool has_resting_tasks() const { return !resting_.empty(); }
  void wake_tasks(Time now);
  /// The running attempts that are no longer wanted, each given once.
  std::vector<TaskKey> take_given_up() { return std::exchange(given_up_, {}); }
  /// The stages whose output is no longer needed, each given once.
  std::vector<uint32_t> take_released() { return std::exchange(released_, {}); }

  void add_worker(std::shared_ptr<Roster::Worker> worker);
  /// Gives up the attempts that ran on the node or read from it, and plans to compute again what it
  /// held and is still needed. Returns false if that includes pieces of an IMDC, which only a new
  /// plan can fill; the job is then of no more use.
  bool lose_worker(uint32_t node);
  /// Nothing if the attempt is not wanted, or calls no plugin.
  std::optional<PluginTask> plugin_task(TaskKey key) const;

  /// The next pieces of the result, all on one node, if it is time to fetch them. They stay the
  /// next ones until they are `delivered`.
  std::vector<Output> next_result() const;
  void delivered(std::span<const Output> pieces);

  /// Every task has run, and any result is delivered.
  bool finished() const;
  /// The catalog records of what a write wrote, in source order.
  std::vector<Bytes> segments() const;
  /// Those in which a stage has left rows.
  std::set<GroupKey> buckets_of(uint32_t stage) const;
  /// The groups of the last stage, and its pieces in their order.
  std::vector<GroupKey> last_groups() const;
  std::vector<Output> last_output() const;
  void for_each_side_effect(const std::function<void(wire::TaskReport::SideEffect::Reader,
                                                     std::vector<Output>)>& visit) const;

  /// An estimate, by the rows that tasks read. It may fall when a stage is divided.
  double share_done() const;
  /// Adds the figures of a stage's published tasks to `total` and, with `names_groups`, puts its
  /// groups in the place of those there.
  void measure(uint32_t stage, Profile::Stage& total, bool names_groups) const;

 private:
  using Group = GroupWork;
  using SourceRef = GroupWork::Source;

  struct Attempt {
    uint32_t number;
    uint32_t node;
    Time began;
  };

  struct Task {
    size_t first_group = 0;
    size_t end_group = 0;
    size_t weight = 0;
    bool done = false;
    bool was_started = false;
    uint8_t rests = 0;
    std::vector<Attempt> running;  ///< Those that are wanted.
    // Of the attempt that was last published.
    uint32_t attempt = 0;
    uint32_t node = 0;
    Message<wire::TaskReport> report;
  };

  struct StageRun {
    std::vector<uint32_t> needs;
    std::vector<uint32_t> readers;
    uint64_t pipeline_hash = 0;
    bool divided = false;
    bool released = false;
    /// It must run again for the IMDCs that its tasks make, even if nothing reads it.
    bool owes_side_effects = false;
    std::vector<Group> groups;
    std::vector<SourceRef> shared;
    std::vector<Task> tasks;
    size_t weight = 0;
    TaskQueue pending;
    std::set<uint32_t> running;
    std::set<uint32_t> occupied;  ///< The nodes that run a task of it, if it is serial.
    size_t done_prefix = 0;       ///< How many of the first tasks are done.
    size_t prefix_rows = 0;
    // Of the attempts that were published.
    size_t timed_tasks = 0;
    size_t timed_weight = 0;
    Time time_taken{};

    bool complete() const { return divided && done_prefix == tasks.size(); }
  };

  // job.cpp: tasks and stages coming to their end.
  uint32_t last_stage() const { return runs_.size() - 1; }
  bool is_ready(uint32_t stage) const;
  /// Divides the stages that have become ready, and closes those that are complete.
  void advance();
  /// Releases what only this stage still read.
  void close(uint32_t stage);
  void extend_done_prefix(uint32_t stage);
  void give_up(uint32_t stage, uint32_t task);
  void check_unmatched(uint32_t stage) const;

  // job_tasks.cpp: what a task consists of.
  void divide(uint32_t stage);
  /// The node with the piece that a source is, if it is one.
  std::optional<uint32_t> holder_of(uint32_t stage, const SourceRef& source) const;
  void write_source(wire::Task::Source::Builder out, uint32_t stage, const SourceRef& source) const;
  Output output_of(uint32_t stage, uint32_t task, uint32_t index, bool is_side = false) const;

  // job_placement.cpp: which task runs where, and when.
  void enqueue(uint32_t stage, uint32_t task);
  /// Counts the workers, and finds a home among them for each pending task.
  void place_tasks();
  uint32_t home_of(uint32_t stage, const Task& task) const;
  bool may_hold(uint32_t stage, const WorkerInfo& worker) const;
  bool may_run(uint32_t stage, uint32_t node) const;
  bool offers_task(uint32_t stage, Role role, Offer offer) const;
  std::optional<uint32_t> choose_task(uint32_t stage, uint32_t node, Offer offer) const;
  TaskKey begin_attempt(uint32_t stage, uint32_t task, uint32_t node, Time now);

  // job_recovery.cpp: failures and losses.
  /// Whether `test(source)` holds for any source of the task.
  template <class Test>
  bool reads(uint32_t stage, const Task& task, const Test& test) const;
  /// Gives up those of a task's attempts that `test` picks. Returns true if they were its last.
  template <class Test>
  bool give_up_if(uint32_t stage, uint32_t task, const Test& test);
  void forget_output(uint32_t stage, uint32_t node);

  // job_output.cpp: what the job gives.
  bool gives_result(uint32_t stage) const { return stage == last_stage() && !plan_.result.empty(); }
  /// How many of a published task's first pieces have been delivered.
  size_t delivered_pieces(uint32_t stage, uint32_t task) const;
  size_t undelivered_bytes(uint32_t stage, uint32_t task) const;

  // job_measures.cpp: what it has cost.
  /// Of the whole sources, each counted once, however many slices of it there are.
  size_t rows_held(uint32_t stage, std::vector<SourceRef> sources) const;

  uint64_t id_;
  Plan plan_;
  Roster::Workers workers_;
  size_t runner_count_ = 0;  ///< Of each role.
  bool has_local_worker_ = false;
  std::vector<StageRun> runs_;
  std::set<uint32_t> open_;  ///< The stages that are needed and not complete.
  uint32_t attempt_;
  JobList::Progress progress_;
  std::multimap<Time, TaskKey> resting_;  ///< By the time that each is to run again.
  std::vector<TaskKey> given_up_;
  std::vector<uint32_t> released_;
  uint32_t result_task_ = 0;
  uint32_t result_piece_ = 0;
  size_t result_bytes_held_ = 0;
};

}  // namespace weft::plan
