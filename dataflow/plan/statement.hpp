#pragma once

#include <optional>

#include "codecs/cancellation.hpp"
#include "codecs/envelope.hpp"
#include "dataflow/plan/imdc_drafts.hpp"
#include "dataflow/plan/session_state.hpp"
#include "dataflow/plan/stream_work.hpp"
#include "dataflow/plan/table_write.hpp"

namespace weft::plan {

class FileExport;
struct StreamStep;

/// One statement, from its text to its commit: a job for each IMDC that it must fill, and then its
/// own. While it lives, the files of the tables that it has seen stay in place. Unless it gets to
/// its end, it changes no table.
class Statement {
 public:
  /// Parses the statement of an "execute" envelope.
  Statement(SessionState& session, Envelope request, Cancellation cancellation);
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  /// The next job to run, or nothing if the statement is done. One that reads no rows is carried
  /// out here.
  std::optional<Plan> next_plan(const std::set<uint32_t>& live_nodes);
  /// Takes the output of the finished job, and says which pieces must reach IMDC actors before
  /// `commit`.
  const std::vector<Handover>& collect(const Job& job, const std::set<uint32_t>& live_nodes);
  /// Takes what the job has written, and publishes what it has filled. `spilled` are the handed
  /// pieces that are on disk.
  void commit(const Job& job, const std::set<uint64_t>& spilled);
  /// Drops the present job, so that `next_plan` plans its work again.
  void abandon_job();

  /// Set by the `next_plan` that has bound a statement about streams.
  std::optional<StreamWork>& stream_work() { return stream_work_; }
  /// What takes the result in the client's place, if anything does.
  FileExport* file_export() const { return export_.get(); }
  /// Whether it is an EXPLAIN ANALYZE, whose own rows are dropped.
  bool analyzes() const { return syntax_ && syntax_->analyze; }
  /// A guess at how much of the work that is left the present job is.
  double job_portion() const;
  /// Whether it has dropped files, which the nodes may still have mapped.
  bool removes_files() const { return removes_files_; }

 private:
  std::optional<Plan> plan();
  std::optional<Plan> plan(const ast::QueryPtr& query, Binder& binder);
  std::optional<Plan> plan(const ast::CreateImdc& create, Binder& binder);
  std::optional<Plan> plan(const ast::CopyTo& copy, Binder& binder);
  std::optional<Plan> plan(Write write);
  std::optional<Plan> plan(StreamStep step);
  std::optional<Plan> plan_again(const std::set<uint32_t>& live_nodes);
  void load_persistent_imdcs();
  void carry_out(ast::TransactionCommand command);
  void commit_tables();

  SessionState& session_;
  Envelope request_;
  Cancellation cancellation_;
  std::optional<ast::Statement> syntax_;  ///< Nothing if rows are appended.
  std::optional<File> pin_;
  ImdcUse use_;
  bool planned_ = false;
  bool removes_files_ = false;
  std::optional<StreamWork> stream_work_;
  std::optional<TableWrite> table_write_;
  std::unique_ptr<FileExport> export_;

  // Of the present job.
  std::unique_ptr<PendingWrite> write_;
  std::optional<FillNeeded> fill_;
  std::optional<ImdcDrafts> drafts_;
};

}  // namespace weft::plan
