#pragma once

#include <optional>

#include "codecs/envelope.hpp"
#include "dataflow/exec/cancellation.hpp"
#include "dataflow/plan/session_state.hpp"
#include "dataflow/plan/stage.hpp"

namespace weft::plan {

struct Write;

/// One statement, from its text to its commit. While it lives, the files of the tables that it has
/// seen stay in place. If it is destroyed before `commit`, it has changed nothing.
class Statement {
 public:
  /// Plans the statement of an "execute" envelope, or carries it out if it reads no rows.
  Statement(SessionState& session, const Envelope& request, const Cancellation& cancellation);
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  /// The job to run, if there is one. It can be taken once.
  std::optional<Plan> take_plan() { return std::exchange(plan_, {}); }
  /// Whether it has dropped tables, whose files the nodes may still have mapped.
  bool removes_files() const { return removes_files_; }
  /// Publishes the segments of a write. For any other statement it does nothing.
  void commit(std::span<const Bytes> segments);

 private:
  void prepare(const ast::Statement& statement, const Cancellation& cancellation);
  void plan_write(const Write& write, bool explains);

  SessionState& session_;
  std::optional<File> pin_;
  std::optional<Table> target_;
  std::optional<PendingWrite> write_;
  std::optional<Plan> plan_;
  bool removes_files_ = false;
};

}  // namespace weft::plan
