#include "dataflow/plan/statement.hpp"

#include "codecs/batch_bytes.hpp"
#include "codecs/names.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/plan/definitions.hpp"
#include "dataflow/plan/stager.hpp"
#include "dataflow/plan/writes.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft::plan {
namespace {

Plan explanation(const Plan& plan, Binder& binder) {
  DictionaryBuilder lines;
  for (const std::string& line : explain(plan)) lines.add(line);
  const Vector column = entries_of(std::move(lines).finish(), types::string);
  return Stager::query(
      make_node(Values{{{column}, column.size}}, {binder.new_column(column.type, "plan")}), false);
}

}  // namespace

Statement::Statement(SessionState& session, const Envelope& request,
                     const Cancellation& cancellation)
    : session_(session) {
  const auto execute = request->getExecute();
  session.environment.parameters.clear();
  for (const auto parameter : execute.getParameters()) {
    session.environment.parameters[fold_case(view(parameter.getName()))] =
        view(parameter.getValue());
  }
  Parser parser({view(execute.getText()), read_location(execute.getOrigin())});
  pin_ = session.data.pin();
  if (!execute.hasAppended()) {
    prepare(parser.statement(), cancellation);
    return;
  }
  const auto transaction = session.data.catalog().read();
  Binder binder(session, cancellation);
  plan_write(bind_write(parser.lone_table_name(), read_schema(execute.getAppended()),
                        decode_batch(request.frames().at(0)), binder),
             false);
}

Statement::~Statement() {
  write_.reset();
  pin_.reset();
  try {
    session_.data.collect_garbage();
  } catch (
      ...) {  // NOLINT(bugprone-empty-catch): only space is at stake, and the next one retries.
  }
}

void Statement::prepare(const ast::Statement& statement, const Cancellation& cancellation) {
  Binder binder(session_, cancellation);
  std::visit(
      [&]<class Kind>(const Kind& body) {
        if constexpr (requires { define(body, session_, binder); }) {
          define(body, session_, binder);
        } else {
          const auto transaction = session_.data.catalog().read();
          if constexpr (std::is_same_v<Kind, ast::QueryPtr>) {
            plan_ = Stager::query(binder.query(*body), statement.explain);
          } else {
            plan_write(bind_write(body, binder), statement.explain);
          }
        }
      },
      statement.body);
  if (statement.explain && plan_) plan_ = explanation(*plan_, binder);
  removes_files_ = std::holds_alternative<ast::Drop>(statement.body);
}

void Statement::plan_write(const Write& write, bool explains) {
  const std::string folder = explains ? "" : write_.emplace(session_.data).folder();
  plan_ = Stager::write(write.rows, write.table, folder, write.at, explains);
  target_ = write.table;
}

void Statement::commit(std::span<const Bytes> segments) {
  if (write_ && target_) write_->commit(*target_, segments);
}

}  // namespace weft::plan
