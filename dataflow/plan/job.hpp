#pragma once

#include <optional>
#include <set>
#include <vector>

#include "dataflow/plan/stage.hpp"

namespace weft::plan {

/// The progress of one plan: which task runs next, which attempt of each counts, and where its
/// output lies. Tasks are cut by the data alone, so their output is the same wherever and however
/// often they run. It does no I/O; the planner actor carries out what it decides.
class Job {
 public:
  struct TaskKey {
    uint32_t stage;
    uint32_t task;
    uint32_t attempt;

    static TaskKey of(wire::TaskId::Reader id) {
      return {id.getStage(), id.getTask(), id.getAttempt()};
    }
    auto operator<=>(const TaskKey&) const = default;
  };

  /// Who asks for a task.
  struct Runner {
    Address address;
    uint32_t node_count = 1;
    size_t runner_count = 1;  ///< Of its role, on all nodes.
    bool busy = false;        ///< It has a task already, and would queue this one.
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

  /// The jobs of one statement share its id, and are told apart by their attempts.
  Job(uint64_t id, Plan plan, uint32_t first_attempt = 1);

  const Plan& plan() const { return plan_; }
  /// It rises each time that the running tasks are given up.
  uint32_t attempt() const { return attempt_; }

  std::optional<TaskKey> start_task(const Runner& runner);
  void write_task(wire::Task::Builder out, TaskKey key) const;
  /// Whether anything still waits for this attempt.
  bool is_wanted(TaskKey key) const;
  /// Publishes an attempt if it is wanted. Throws if its stage then turns out to have failed.
  void finish_task(wire::TaskReport::Reader report);
  /// Gives up the running tasks, and plans to compute again what the node held and is still needed.
  void lose_node(uint32_t node);
  /// The stages whose output is no longer needed, each given once.
  std::vector<uint32_t> take_released() { return std::exchange(released_, {}); }

  /// The next pieces of the result, all on one node, if it is time to fetch them. They stay the
  /// next ones until they are `delivered`.
  std::vector<Output> next_result(size_t node_count) const;
  void delivered(std::span<const Output> pieces);

  /// Every task has run, and any result is delivered.
  bool finished() const;
  /// The catalog records of what a write wrote, in source order.
  std::vector<Bytes> segments() const;
  /// The groups of the last stage, and its pieces in their order.
  std::vector<GroupKey> last_groups() const;
  std::vector<Output> last_output() const;
  void for_each_side_effect(const std::function<void(wire::TaskReport::SideEffect::Reader,
                                                     std::vector<Output>)>& visit) const;

 private:
  struct SourceRef {
    uint32_t input;
    uint32_t task;   ///< Of the stage that an exchange reads.
    uint32_t index;  ///< Of the piece, or of the part.
  };

  struct Group {
    GroupKey key;
    std::vector<SourceRef> sources;
    size_t weight = 0;
  };

  struct Task {
    enum class State : uint8_t { pending, running, done };

    size_t first_group = 0;
    size_t end_group = 0;
    size_t weight;
    State state = State::pending;
    uint32_t attempt = 0;
    uint32_t node = 0;
    Message<wire::TaskReport> report;
    std::optional<uint32_t> home;  ///< The node that holds the first IMDC piece that it reads.
  };

  struct StageRun {
    std::vector<uint32_t> needs;
    std::vector<uint32_t> readers;
    uint64_t pipeline_hash = 0;
    bool divided = false;
    bool released = false;
    std::vector<Group> groups;
    std::vector<SourceRef> shared;
    std::vector<Task> tasks;
    std::set<uint32_t> pending;
    std::multiset<uint32_t> running_on;  ///< Nodes.
    size_t done_prefix = 0;              ///< How many of the first tasks are done.
    size_t prefix_rows = 0;

    bool complete() const { return divided && done_prefix == tasks.size(); }
  };

  // job_tasks.cpp
  void divide(uint32_t stage);
  void write_source(wire::Task::Source::Builder out, uint32_t stage, SourceRef source) const;
  Output output_of(uint32_t stage, uint32_t task, uint32_t index, bool is_side = false) const;

  // job.cpp
  bool is_ready(uint32_t stage) const;
  /// Divides the stages that have become ready, and releases those that have been read.
  void advance();
  void check_unmatched(uint32_t stage) const;

  uint64_t id_;
  Plan plan_;
  std::vector<StageRun> runs_;
  std::set<uint32_t> open_;  ///< The stages that are needed and not complete.
  uint32_t attempt_;
  std::vector<uint32_t> released_;
  uint32_t result_task_ = 0;
  uint32_t result_piece_ = 0;
  size_t result_bytes_held_ = 0;
};

}  // namespace weft::plan
