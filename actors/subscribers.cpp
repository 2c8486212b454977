#include "actors/subscribers.hpp"

#include "codecs/arrow_arrays.hpp"
#include "codecs/batch_bytes.hpp"
#include "codecs/names.hpp"

namespace weft {

Subscribers::~Subscribers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  arrived_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Subscribers::add(std::string_view stream, std::shared_ptr<arrow::Schema> schema,
                      Subscriber subscriber) {
  const std::lock_guard lock(mutex_);
  entries_[fold_case(stream)] =
      std::make_shared<Entry>(Entry{std::move(schema), std::move(subscriber)});
  if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
}

void Subscribers::remove(std::string_view stream) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return inbox_.empty(); });
  entries_.erase(fold_case(stream));
}

void Subscribers::deliver(const Envelope& envelope) {
  {
    const std::lock_guard lock(mutex_);
    inbox_.push_back(envelope);
  }
  arrived_.notify_one();
}

bool Subscribers::is_calling_thread() const {
  const std::lock_guard lock(mutex_);
  return thread_.get_id() == std::this_thread::get_id();
}

void Subscribers::follow(const std::function<bool()>& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || stop(); });
  if (const auto failure = std::exchange(failure_, std::nullopt)) throw Error(*failure);
}

void Subscribers::wake() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

void Subscribers::fail(const Error& failure) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = failure;
  changed_.notify_all();
}

void Subscribers::forget_failure() {
  const std::lock_guard lock(mutex_);
  failure_.reset();
}

void Subscribers::call(const std::string& stream, const Batch& rows) {
  std::unique_lock lock(mutex_);
  const auto found = entries_.find(stream);
  if (found == entries_.end()) return;
  const std::shared_ptr<const Entry> entry = found->second;
  lock.unlock();
  try {
    entry->subscriber(to_arrow(rows, entry->schema));
  } catch (...) {
    lock.lock();
    entries_.erase(stream);
    lock.unlock();
    transport_.send(Envelope::build(client_of(session_), stream_actor, session_ << 32,
                                    [&](wire::Envelope::Builder out) {
                                      out.initSubscribe().setStream(as_text(stream));
                                      out.getSubscribe().setSession(session_);
                                      out.getSubscribe().setEnds(true);
                                    }));
    throw;
  }
}

void Subscribers::call_subscribers(const Envelope& delivery) {
  if (const auto failure = read_failure(delivery->getDelivery())) throw Error(*failure);
  const std::vector<std::string> streams = read_strings(delivery->getDelivery().getStreams());
  std::vector<Batch> rows;
  for (size_t i = 0; i < streams.size(); ++i) rows.push_back(decode_batch(delivery.frames().at(i)));
  if (streams.size() == 1) return call(streams[0], rows[0]);
  const Vector turns = decode_vector(delivery.frames().back());
  std::vector<size_t> given(streams.size(), 0);
  std::exception_ptr failure;
  for (size_t first = 0, end = 0; first < turns.size; first = end) {
    const auto turn = turns.at<int32_t>(first);
    while (end < turns.size && turns.at<int32_t>(end) == turn) ++end;
    try {
      call(streams.at(turn), rows[turn].slice(given[turn], end - first));
    } catch (...) {
      failure = failure ? failure : std::current_exception();  // The others still get theirs.
    }
    given[turn] += end - first;
  }
  if (failure) std::rethrow_exception(failure);
}

void Subscribers::work() {
  Scratch scratch;
  const Scratch::Use use(scratch);
  for (std::unique_lock lock(mutex_);; inbox_.pop_front(), changed_.notify_all()) {
    arrived_.wait(lock, [&] { return stopping_ || !inbox_.empty(); });
    if (stopping_) return;
    const Envelope delivery = inbox_.front();
    lock.unlock();
    std::optional<Error> failure;
    try {
      call_subscribers(delivery);
    } catch (...) {
      fail(failure.emplace(Error::current()));
    }
    try {
      transport_.send(Envelope::build(
          client_of(session_), stream_actor, 0,
          [&](wire::Envelope::Builder out) { write_failure(out.initDelivered(), failure); }));
    } catch (...) {
      fail(Error::current());
    }
    lock.lock();
  }
}

}  // namespace weft
