#include "actors/client.hpp"

#include "actors/abort_flags.hpp"
#include "codecs/batch_bytes.hpp"
#include "codecs/wire_types.hpp"

namespace weft {
namespace {

/// How many envelopes of rows may be on their way while one is being read.
constexpr int read_ahead = 2;

void write_pull(wire::Envelope::Builder out) { out.setPull(); }

}  // namespace

template <class Fill>
void Client::send(const Fill& fill, std::vector<Bytes> frames) {
  const uint64_t job = job_;
  transport_.send(Envelope::build({coordinator_node, Role::CLIENT, session_}, planner_of(job), job,
                                  fill, std::move(frames)));
}

void Client::deliver(const Envelope& envelope) {
  const std::lock_guard lock(mutex_);
  inbox_.push_back(envelope);
  arrived_.notify_one();
}

Envelope Client::await() {
  std::unique_lock lock(mutex_);
  arrived_.wait(lock, [&] { return !inbox_.empty(); });
  Envelope envelope = std::move(inbox_.front());
  inbox_.pop_front();
  running_ = !envelope->isFinished() && !envelope->isFailed();
  return envelope;
}

Schema Client::execute(const StatementText& statement, const Parameters& parameters,
                       const std::optional<Appended>& appended) {
  abandon();
  ++job_;
  const auto fill = [&](wire::Envelope::Builder envelope) {
    auto out = envelope.initExecute();
    statement.text.copy(out.initText(statement.text.size()).begin(), statement.text.size());
    write_location(out.initOrigin(), statement.origin);
    write_list(out.initParameters(parameters.size()), parameters,
               [](auto to, const auto& parameter) {
                 to.setName(as_text(parameter.first));
                 to.setValue(as_text(parameter.second));
               });
    if (appended) write_schema(out.initAppended(appended->schema.size()), appended->schema);
  };
  send(fill, appended ? std::vector{encode_batch(appended->rows)} : std::vector<Bytes>{});
  if (cancelled_job_ == job_) cancel();  // The first "abort" may have overtaken the "execute".
  const Envelope answer = await();
  if (answer->isFailed()) throw read_error(answer->getFailed()).at(statement.origin);
  if (!answer->isStarted()) return {};
  origin_ = statement.origin;
  for (int i = 0; i < read_ahead; ++i) send(write_pull);
  return read_schema(answer->getStarted());
}

std::optional<Batch> Client::next() {
  if (cancelled_job_ == job_) {
    abandon();
    throw Cancellation::error().at(origin_);
  }
  while (rows_.empty() && running_) {
    const Envelope answer = await();
    if (answer->isFailed()) throw read_error(answer->getFailed()).at(origin_);
    rows_.assign(answer.frames().begin(), answer.frames().end());
    if (running_) send(write_pull);
  }
  if (rows_.empty()) return std::nullopt;
  Batch batch = decode_batch(rows_.front());
  rows_.pop_front();
  return batch;
}

void Client::abandon() {
  if (running_) cancel();
  while (running_) await();
  rows_.clear();
}

void Client::cancel() {
  cancelled_job_ = job_.load();
  send([](wire::Envelope::Builder out) { out.setAbort(every_attempt); });
}

}  // namespace weft
