#include "dataflow/plan/statement.hpp"

#include <algorithm>
#include <random>

#include "codecs/batch_bytes.hpp"
#include "codecs/hash.hpp"
#include "codecs/names.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/exec/compaction.hpp"
#include "dataflow/plan/definitions.hpp"
#include "dataflow/plan/explain.hpp"
#include "dataflow/plan/file_export.hpp"
#include "dataflow/plan/stager.hpp"
#include "dataflow/plan/writes.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft::plan {
namespace {

Plan explanation(const Plan& plan, Binder& binder) {
  const Vector column = explain(plan);
  return Stager::query(make_node(Values{{{column}, column.size}},
                                 {binder.new_column(column.type, explanation_column)}),
                       binder.imdc_use());
}

bool needs_no_worker(const Plan& plan) {
  return !plan.result.empty() && std::ranges::all_of(plan.stages, [](const Stage& stage) {
    return stage.plugin_functions().empty() &&
           std::ranges::all_of(stage.inputs,
                               [](const StageInput& input) { return input.parts.empty(); });
  });
}

Parser parser_of(const Envelope& request) {
  return Parser(
      {view(request->getExecute().getText()), read_location(request->getExecute().getOrigin())});
}

Vector value_of(wire::Envelope::Execute::Parameter::Reader parameter) {
  if (!parameter.hasTyped()) return text_constant(view(parameter.getValue()));
  const Vector value = decode_vector(copy_bytes(parameter.getTyped()));
  if (value.size != 1) throw Error(ErrorKind::damaged, "a parameter does not have one value");
  return value.repeat(0, 1);
}

/// Whether it counts on a table's segments staying as it has read them.
bool may_remove_rows(const ast::Statement::Body& body) {
  return std::visit(
      []<class Kind>(const Kind& statement) {
        if constexpr (requires { statement.replace_where; })
          return statement.replace_where.has_value();
        if constexpr (std::is_same_v<Kind, ast::CreateTableAs>) return statement.table.replaces;
        return std::is_same_v<Kind, ast::Update>;
      },
      body);
}

}  // namespace

Statement::Statement(SessionState& session, Envelope request, Cancellation cancellation)
    : session_(session),
      request_(std::move(request)),
      cancellation_(std::move(cancellation)),
      use_(session.imdcs) {
  session.environment.parameters.clear();
  for (const auto parameter : request_->getExecute().getParameters()) {
    session.environment.parameters[fold_case(view(parameter.getName()))] = value_of(parameter);
  }
  if (!request_->getExecute().hasAppended()) syntax_ = parser_of(request_).statement();
  pin_ = session.data.pin();
  load_persistent_imdcs();
  thread_local std::random_device random;  // Opening one asks the processor what it can do.
  use_.chance = uint64_t{random()} << 32 | random();
  use_.explains = syntax_ && syntax_->explain;
  use_.describes = use_.explains || request_->getExecute().getProfiles();
  use_.is_dry = (use_.explains && !analyzes()) ||
                (syntax_ && (std::holds_alternative<ast::Let>(syntax_->body) ||
                             std::holds_alternative<ast::CreateView>(syntax_->body)));
  use_.begin_write = [this] {
    return (write_ = std::make_unique<PendingWrite>(session_.data))->folder();
  };
  if (syntax_ && may_remove_rows(syntax_->body)) session.transaction.hold_off_compaction();
}

Statement::~Statement() {
  drafts_.reset();
  session_.imdcs.end_statement();
  write_.reset();
  table_write_.reset();
  if (!session_.transaction.is_open()) session_.transaction.roll_back();
  pin_.reset();
  try {
    session_.data.collect_garbage();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // Only space is at stake, and the next statement tries again.
  }
}

/// Another process may have refreshed or dropped them, and only what is read under the pin stays in
/// place.
void Statement::load_persistent_imdcs() {
  std::set<std::string> gone;
  for (const auto& [key, imdc] : session_.imdcs.all()) {
    if (imdc.request.scope == ImdcRequest::Scope::persistent) gone.insert(key);
  }
  session_.data.catalog().for_each_imdc(
      [&](const std::string& key, uint64_t checksum, const auto& record) {
        Imdc* known = session_.imdcs.find(key);
        if (known && (gone.erase(key) == 0 || known->checksum == checksum)) return;
        Imdc stored = Imdc::decode(record());
        stored.checksum = checksum;
        if (known) {
          stored.request = known->request;
          stored.hits = known->hits;
          stored.groups_computed = known->groups_computed;
        }
        session_.imdcs.publish(std::move(stored));
      });
  for (const std::string& key : gone) session_.imdcs.remove(key);
}

std::optional<Plan> Statement::next_plan(const std::set<uint32_t>& live_nodes) {
  std::optional<Plan> next = !planned_      ? plan_again(live_nodes)
                             : table_write_ ? table_write_->next_plan(use_)
                                            : std::nullopt;
  if (!next && export_ && !export_->finish()) return plan_again(live_nodes);
  if (!next) export_.reset();
  if (next || !table_write_) return next;
  table_write_->finish(session_.transaction);
  table_write_.reset();
  if (!session_.transaction.is_open()) commit_tables();
  return std::nullopt;
}

void Statement::commit_tables() {
  // The queries that look a table up must copy all of it again after a compaction that is not
  // theirs.
  constexpr size_t least_parts_under_streams = 64;
  removes_files_ = removes_files_ || (syntax_ && may_remove_rows(syntax_->body));
  for (auto& [id, written] : session_.transaction.commit()) {
    Compaction compaction{written.database, written.table, std::move(written.partitions)};
    compaction.cancellation = cancellation_;
    if (session_.streams->network()->user_of_table(id))
      compaction.least_parts = least_parts_under_streams;
    if (!compaction.run(session_.data).empty()) removes_files_ = true;
  }
}

void Statement::carry_out(ast::TransactionCommand command) {
  using Command = ast::TransactionCommand;
  Transaction& transaction = session_.transaction;
  if (transaction.is_open() == (command == Command::begin)) {
    throw transaction.is_open()
        ? Error(ErrorKind::usage, "a transaction is open already", "COMMIT or ROLLBACK first")
        : Error(ErrorKind::usage, "no transaction is open", "BEGIN opens one");
  }
  if (command == Command::begin) return transaction.open();
  removes_files_ = true;
  const auto forgets = kj::defer([&] {
    for (const std::string& name : std::exchange(session_.transactions_snapshots, {}))
      session_.imdcs.remove(name);
  });
  if (command == Command::rollback) return transaction.roll_back();
  commit_tables();
  session_.transactions_snapshots.clear();
}

std::optional<Plan> Statement::plan_again(const std::set<uint32_t>& live_nodes) {
  use_.live_nodes = live_nodes;
  use_.signatures.clear();
  use_.hits.clear();
  use_.reads_system_table = false;
  std::optional<Plan> next;
  try {
    try {
      next = plan();
    } catch (const StepNeeded& needed) {
      Stager::query(needed.step, use_);
      throw Error(ErrorKind::internal, "a step of imr needed no work");
    }
    planned_ = true;
    if (next) next->stays_on_coordinator = use_.reads_system_table && needs_no_worker(*next);
  } catch (FillNeeded& needed) {
    if (const ImdcRequest& request = needed.draft.request;
        request.scope == ImdcRequest::Scope::persistent)
      forbid_in_transaction(session_, "filling the persistent IMDC " + request.name);
    next = std::move(needed.plan);
    fill_ = std::move(needed);
  }
  for (const auto& [key, request] : use_.hits) {
    Imdc* imdc = use_.is_dry ? nullptr : session_.imdcs.find(key);
    if (!imdc) continue;
    imdc->request = request;
    imdc->hits += use_.counted_hits.insert(key).second;
  }
  return next;
}

std::optional<Plan> Statement::plan() {
  Binder binder(session_, use_, cancellation_);
  const auto add = [&](Addition addition) {
    return std::visit([&](auto& kind) { return plan(std::move(kind)); }, addition);
  };
  if (!syntax_) {
    const auto transaction = session_.data.catalog().read();
    const Schema schema = read_schema(request_->getExecute().getAppended());
    std::optional<Batch> rows;
    if (!request_.frames().empty()) rows = decode_batch(request_.frames().front());
    return add(bind_write(parser_of(request_).lone_table_name(), schema, std::move(rows), binder));
  }
  const auto plan_body = [&]<class Kind>(const Kind& body) -> std::optional<Plan> {
    if constexpr (std::is_same_v<Kind, ast::TransactionCommand>) {
      carry_out(body);
      return std::nullopt;
    } else if constexpr (requires { define(body, session_, binder); }) {
      define(body, session_, binder);
      return std::nullopt;
    } else {
      const auto transaction = session_.data.catalog().read();
      if constexpr (requires { bind_write(body, binder); }) {
        return add(bind_write(body, binder));
      } else if constexpr (requires { bind_stream(body, binder); }) {
        forbid_in_transaction(session_, "a statement about streams");
        return plan(bind_stream(body, binder));
      } else {
        return plan(body, binder);
      }
    }
  };
  std::optional<Plan> next = std::visit(plan_body, syntax_->body);
  removes_files_ = removes_files_ || std::holds_alternative<ast::Drop>(syntax_->body);
  return syntax_->explain && !analyzes() && next ? explanation(*next, binder) : std::move(next);
}

std::optional<Plan> Statement::plan(const ast::QueryPtr& query, Binder& binder) {
  return Stager::query(binder.query(*query), use_);
}

std::optional<Plan> Statement::plan(const ast::CreateImdc& create, Binder& binder) {
  Plan reading =
      Stager::query(binder.create_imdc(create), use_);  // It asks for the fill, if one is needed.
  return use_.is_dry ? std::optional(std::move(reading)) : std::nullopt;
}

std::optional<Plan> Statement::plan(const ast::CopyTo& copy, Binder& binder) {
  if (use_.is_dry) return FileExport().plan(copy, binder);
  if (!export_) export_ = std::make_unique<FileExport>();
  return export_->plan(copy, binder);
}

std::optional<Plan> Statement::plan(StreamStep step) {
  if (step.work) forbid_in_transaction(session_, "a write to a stream");
  // Staging may first ask for the fill of an IMDC, whose job gives no events.
  std::optional<Plan> job;
  if (step.events) job = Stager::query(step.events, use_);
  stream_work_ = std::move(step.work);
  return job;
}

std::optional<Plan> Statement::plan(Write write) {
  TableWrite writing(std::move(write));
  std::optional<Plan> first = writing.next_plan(use_);
  if (!use_.is_dry) table_write_ = std::move(writing);
  return first;
}

const std::vector<Handover>& Statement::collect(const Job& job,
                                                const std::set<uint32_t>& live_nodes) {
  use_.live_nodes = live_nodes;
  ImdcDrafts& drafts = drafts_.emplace(use_);
  if (fill_) drafts.add_fill(std::move(*fill_), job);
  fill_.reset();
  drafts.add_side_effects(job);
  return drafts.handovers();
}

void Statement::commit(const Job& job, const std::set<uint64_t>& spilled) {
  if (table_write_) {
    table_write_->take(job, std::move(write_));
  } else if (write_) {
    const Imdc& imdc = drafts_->drafts().front();
    write_->sync(job.segments());
    const auto transaction = session_.data.catalog().write();
    session_.data.catalog().put_imdc(imdc.request.name, imdc.encode(), imdc.writes());
    transaction.commit();
    removes_files_ = true;
  }
  write_.reset();
  for (const Imdc& imdc : drafts_->drafts()) {
    if (session_.transaction.is_open() && imdc.request.refresh == ImdcRequest::Refresh::never)
      session_.transactions_snapshots.insert(imdc.request.name);
  }
  drafts_->publish(spilled);
  drafts_.reset();
}

double Statement::job_portion() const {
  if (!fill_) return 1;
  for (const auto& [name, loop] : use_.loops) {
    if (loop.finished || loop.round == loop.rounds) continue;
    constexpr size_t guessed_rounds_left = 20;
    return 1 /
           static_cast<double>(loop.rounds ? *loop.rounds - loop.round + 1 : guessed_rounds_left);
  }
  return syntax_ && std::holds_alternative<ast::CreateImdc>(syntax_->body) ? 0.9 : 0.7;
}

void Statement::abandon_job() {
  planned_ = false;
  fill_.reset();
  write_.reset();
  table_write_.reset();
  // What cannot be traced may come out otherwise this time.
  use_.chance = hash_word(use_.chance + 1);
}

}  // namespace weft::plan
