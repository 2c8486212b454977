#include <array>

#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <weft/session.hpp>

#include "actors/channel.hpp"
#include "actors/client.hpp"
#include "actors/guarded.hpp"
#include "actors/stream_client.hpp"
#include "actors/typed_calls.hpp"
#include "codecs/arrow_arrays.hpp"
#include "codecs/cancellation.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "codecs/parse_value.hpp"
#include "dataflow/plan/session_state.hpp"

namespace weft {
namespace {

Location start_of(std::string_view file) { return {std::make_shared<std::string>(file), 1, 1}; }

}  // namespace

struct Session::Parts {
  explicit Parts(std::unique_ptr<Channel> opened)
      : channel(std::move(opened)), client(channel->session(), channel->transport()) {
    channel->open({[this](const Envelope& envelope) { client.deliver(envelope); },
                   [this](const Error& loss) {
                     client.lose_server(loss);
                     streams.interrupt();
                   }});
  }

  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  ~Parts() {
    client.on_profile({});
    // A server cleans up after a client that is gone.
    if (channel->state()) client.abandon();
    channel->close();
  }

  void run_errand() {
    try {
      streams.run_errand(make_subscriber);
    } catch (const Error& failure) {
      if (failure.kind() == ErrorKind::cancelled) client.check_server();
      throw;
    }
  }

  /// Makes each lambda a function of the session, under a name that it then has.
  void name_lambdas(std::span<Function> functions) {
    plan::SessionState* state = channel->state();
    if (!state) {
      if (std::ranges::none_of(functions, [](const Function& each) { return bool(each.lambda); }))
        return;
      throw Error(ErrorKind::usage, "a lambda cannot be sent to a server",
                  "name an SQL or plugin function, or use Session::open");
    }
    client.abandon();  // No planner may be using the session's functions.
    std::erase_if(state->functions,
                  [](const auto& entry) { return entry.second.lambda != nullptr; });
    for (size_t i = 0; i < functions.size(); ++i) {
      if (!functions[i].lambda) continue;
      const std::string& name = functions[i].name = "lambda " + std::to_string(i);
      state->functions[name] = {.name = name,
                                .lambda = Lambda::make(adapted(std::move(functions[i].lambda)))};
    }
  }

  std::unique_ptr<Channel> channel;
  Client client;
  StreamClient streams{client};
  SubscriberMaker make_subscriber;
  Parameters parameters;
  size_t sources_made = 0;
  std::atomic<bool> script_cancelled = false;
};

Result::Result(Client& client, std::shared_ptr<arrow::Schema> schema)
    : client_(&client), job_(client.job()), schema_(std::move(schema)) {}

std::shared_ptr<arrow::RecordBatch> Result::next() {
  return guarded([&]() -> std::shared_ptr<arrow::RecordBatch> {
    if (!schema_) return nullptr;
    if (client_->job() != job_)
      throw Error(ErrorKind::usage, "a result cannot be read after the session's next statement");
    const std::optional<Batch> rows = client_->next();
    return rows ? to_arrow(*rows, schema_) : nullptr;
  });
}

std::shared_ptr<arrow::Table> Result::table() {
  arrow::RecordBatchVector batches;
  while (auto batch = next()) batches.push_back(std::move(batch));
  return checked(arrow::Table::FromRecordBatches(schema_ ? schema_ : to_arrow(Schema{}), batches));
}

Session::Session(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Session Session::open(const Options& options) {
  return guarded([&] { return Session(std::make_unique<Parts>(Channel::embed(options))); });
}

Session Session::connect(std::string_view endpoint, const ConnectOptions& options) {
  return guarded(
      [&] { return Session(std::make_unique<Parts>(Channel::connect(endpoint, options))); });
}

void Session::set(std::string_view name, const Value& value) {
  guarded([&] { parts_->parameters[fold_case(name)] = parameter_value(name, value); });
}

bool Session::in_transaction() const { return parts_->client.in_transaction(); }

Result Session::run(std::string_view script, std::string_view file) {
  Result last(parts_->client, nullptr);
  run_each(script, file, [&](Result& result) { last = result; });
  return last;
}

Result Session::execute(std::string_view script, const std::vector<Value>& values,
                        std::string_view file) {
  Result last(parts_->client, nullptr);
  run_script(script, start_of(file), &values, [&](Result& result) { last = result; });
  return last;
}

void Session::run_each(std::string_view script, std::string_view file,
                       const std::function<void(Result&)>& use) {
  run_each(script, start_of(file), use);
}

void Session::run_each(std::string_view script, const Location& origin,
                       const std::function<void(Result&)>& use) {
  run_script(script, origin, nullptr, use);
}

void Session::run_script(std::string_view script, const Location& origin,
                         const std::vector<Value>* values,
                         const std::function<void(Result&)>& use) {
  std::optional<PositionalValues> positional;
  if (values) guarded([&] { positional.emplace(script, origin, *values); });
  Client& client = parts_->client;
  parts_->script_cancelled = false;
  Lexer lexer(script, origin);
  for (bool first = true; const std::optional<StatementText> statement = next_statement(lexer);
       first = false) {
    Result result = guarded([&] {
      // The statement before this one may yet fail in rows that nobody has read.
      while (!first && client.next()) {
      }
      if (parts_->script_cancelled) throw Cancellation::error().at(statement->origin);
      Parameters parameters = parts_->parameters;
      if (positional) positional->give(*statement, parameters);
      const Schema columns = client.execute(*statement, parameters);
      located(statement->origin, [&] { parts_->run_errand(); });
      return Result(client, columns.empty() ? nullptr : to_arrow(columns));
    });
    use(result);
  }
}

void Session::append(std::string_view table, const arrow::RecordBatch& rows) {
  guarded([&] {
    check(rows.Validate());
    if (parts_->streams.append(table, rows, start_of("<append>"))) return;
    parts_->client.execute({table, start_of("<append>")}, {},
                           Client::Appended{from_arrow(*rows.schema()), from_users_arrow(rows)});
  });
}

void Session::subscribe(std::string_view stream, Subscriber subscriber) {
  guarded([&] {
    parts_->client.execute({"SUBSCRIBE " + quoted_name(stream), start_of("<subscribe>")}, {});
    parts_->streams.run_errand([&](auto&&...) { return std::move(subscriber); });
  });
}

void Session::unsubscribe(std::string_view stream) {
  run("UNSUBSCRIBE " + quoted_name(stream), "<unsubscribe>");
}

void Session::on_subscribe(SubscriberMaker make_subscriber) {
  parts_->make_subscriber = std::move(make_subscriber);
}

void Session::follow() {
  parts_->client.subscribers().follow(
      [&] { return parts_->script_cancelled.exchange(false) || parts_->client.has_lost_server(); });
  parts_->client.check_server();
}

Sources Session::multi_table_repartition_ds(const std::vector<std::string>& queries,
                                            const Repartition& how) {
  Sources sources{"sources " + std::to_string(++parts_->sources_made)};
  guarded([&] {
    parts_->client.execute({let_sources(sources, queries, how), start_of("<sources>")},
                           parts_->parameters);
  });
  return sources;
}

Result Session::mr(const Sources& sources, Function map, Function reduce, Function final,
                   bool parallel) {
  std::array functions{std::move(map), std::move(reduce), std::move(final)};
  parts_->name_lambdas(functions);
  return run(select_from_mr(sources, functions, parallel), "<mr>");
}

Result Session::imr(const Sources& sources, std::string_view initial, Function map, Function reduce,
                    Function final, std::variant<uint64_t, Function> until) {
  Function* terminate = std::get_if<Function>(&until);
  std::array functions{std::move(map), std::move(reduce), std::move(final),
                       terminate ? std::move(*terminate) : Function()};
  parts_->name_lambdas(functions);
  return run(
      select_from_imr(sources, initial, functions, terminate ? 0 : std::get<uint64_t>(until)),
      "<imr>");
}

void Session::on_progress(std::function<void(const Progress&)> watcher) {
  parts_->client.on_progress(std::move(watcher));
}

void Session::on_profile(std::function<void(const Profile&)> reader) {
  parts_->client.on_profile(std::move(reader));
}

void Session::cancel() {
  parts_->script_cancelled = true;
  parts_->client.cancel();
  parts_->streams.interrupt();
}

}  // namespace weft
