#include "actors/client.hpp"

#include "actors/abort_flags.hpp"
#include "actors/feeder.hpp"
#include "codecs/batch_bytes.hpp"
#include "codecs/errors.hpp"
#include "codecs/wire_profile.hpp"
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
  if (envelope->isDelivery()) return subscribers_.deliver(envelope);
  if (envelope.job() != job_) return;
  if (envelope->isProgress()) return share_done_.store(envelope->getProgress());
  std::unique_lock lock(mutex_);
  inbox_.push_back(envelope);
  lock.unlock();
  arrived_.notify_one();
}

void Client::lose_server(const Error& loss) {
  const std::lock_guard lock(mutex_);
  loss_ = loss;
  has_lost_server_ = true;
  arrived_.notify_one();
}

void Client::check_server() const {
  if (has_lost_server_) throw Error(*loss_);
}

Envelope Client::await() {
  std::unique_lock lock(mutex_);
  arrived_.wait(lock, [&] { return !inbox_.empty() || loss_; });
  if (inbox_.empty()) throw Error(*loss_);
  Envelope envelope = std::move(inbox_.front());
  inbox_.pop_front();
  lock.unlock();
  if (envelope->isProfile()) {
    if (read_profile_) read_profile_(decode_profile(copy_bytes(envelope->getProfile())));
    return await();
  }
  running_ = !envelope->isFinished() && !envelope->isFailed() && !envelope->isTaken();
  if (envelope->isFinished() || envelope->isFailed())
    in_transaction_ = envelope->getInTransaction();
  return envelope;
}

Envelope Client::await_watched() {
  while (progress_.is_on()) {
    if (ProgressWatch::Clock::now() >= progress_.due()) progress_.tell(share_done_);
    std::unique_lock lock(mutex_);
    if (arrived_.wait_until(lock, progress_.due(), [&] { return !inbox_.empty() || loss_; })) break;
  }
  return await();
}

void Client::begin_job() {
  if (subscribers_.is_calling_thread())
    throw Error(ErrorKind::usage, "a subscriber cannot use its session");
  abandon();
  errand_.reset();
  ++job_;
}

Schema Client::execute(const StatementText& statement, const Parameters& parameters,
                       const std::optional<Appended>& appended) {
  begin_job();
  progress_.begin_statement();
  share_done_ = 0;
  const auto fill = [&](wire::Envelope::Builder envelope) {
    auto out = envelope.initExecute();
    statement.text.copy(out.initText(statement.text.size()).begin(), statement.text.size());
    write_location(out.initOrigin(), statement.origin);
    out.setProfiles(read_profile_ != nullptr);
    write_list(out.initParameters(parameters.size()), parameters,
               [](auto to, const auto& parameter) {
                 to.setName(as_text(parameter.first));
                 const Vector& value = parameter.second;
                 if (value.type != types::string || value.is_null())
                   return to.setTyped(as_data(encode_vector(value)));
                 to.setValue(as_text(std::string(value.text())));
               });
    if (appended) write_schema(out.initAppended(appended->schema.size()), appended->schema);
  };
  send(fill, appended && appended->rows ? std::vector{encode_batch(*appended->rows)}
                                        : std::vector<Bytes>{});
  if (cancelled_job_ == job_) cancel();  // The first "abort" may have overtaken the "execute".
  Envelope answer = located(statement.origin, [&] { return await_watched(); });
  if (running_ && !answer->isStarted()) errand_ = std::exchange(answer, await());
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
    const Envelope answer = await_watched();
    if (answer->isFailed()) throw read_error(answer->getFailed()).at(origin_);
    rows_.assign(answer.frames().begin(), answer.frames().end());
    if (running_) send(write_pull);
  }
  if (rows_.empty()) return std::nullopt;
  Batch batch = decode_batch(rows_.front());
  rows_.pop_front();
  return batch;
}

void Client::feed(const std::string& stream, const std::function<bool(Batch&)>& next) {
  begin_job();
  Feeder feeder(client_of(session_), job_, transport_, {stream});
  std::optional<Error> failure;
  try {
    for (bool last = false; !last && !feeder.failure();) {
      if (!feeder.has_credit()) {
        feeder.take(await()->getTaken());
        continue;
      }
      if (cancelled_job_ == job_) throw Cancellation::error();
      Batch events;
      last = next(events);
      feeder.send(encode_batch(events), last);
    }
  } catch (...) {
    failure = Error::current();
  }
  feeder.end();
  while (!feeder.has_ended()) feeder.take(await()->getTaken());
  if (feeder.failure()) failure = feeder.failure();
  if (!failure) return;
  subscribers_.forget_failure();
  throw Error(*failure);
}

void Client::subscribe(const std::string& stream, bool ends) {
  begin_job();
  transport_.send(
      Envelope::build(client_of(session_), stream_actor, job_, [&](wire::Envelope::Builder out) {
        out.initSubscribe().setStream(as_text(stream));
        out.getSubscribe().setSession(session_);
        out.getSubscribe().setEnds(ends);
      }));
  if (const auto failure = read_failure(await()->getTaken())) throw Error(*failure);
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
