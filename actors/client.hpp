#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "actors/parameters.hpp"
#include "actors/progress_watch.hpp"
#include "actors/subscribers.hpp"
#include "actors/transport.hpp"
#include "codecs/vector.hpp"
#include "dataflow/sql/lexer.hpp"

namespace weft {

struct Profile;

/// A session's side of the talk with its planners, one statement at a time. `deliver`, `cancel`
/// and `lose_server` may be called from any thread.
class Client {
 public:
  struct Appended {
    Schema schema;
    std::optional<Batch> rows;  ///< Without them, it only asks whether the name is a stream's.
  };

  Client(uint64_t session, Transport& transport)
      : session_(session), transport_(transport), subscribers_(session, transport) {}

  void deliver(const Envelope& envelope);
  /// From now on, waiting for what has not arrived throws `loss`.
  void lose_server(const Error& loss);
  bool has_lost_server() const { return has_lost_server_; }
  /// Throws that loss, if there is one.
  void check_server() const;

  /// Abandons the statement before it, and waits until this one has a result or has ended. Returns
  /// the columns of the result, if there is one.
  Schema execute(const StatementText& statement, const Parameters& parameters,
                 const std::optional<Appended>& appended = {});
  /// What that statement has left for the client to do, if anything: a "feed", a "subscribing" or
  /// an "unsubscribing".
  std::optional<Envelope> take_errand() { return std::exchange(errand_, std::nullopt); }
  /// The statement that was last executed.
  uint64_t job() const { return job_; }
  bool in_transaction() const { return in_transaction_; }
  /// The next rows of the result, or nothing at its end.
  std::optional<Batch> next();
  /// Cancels the statement if it has not ended, and waits until it has.
  void abandon();
  void cancel();

  /// One write to a stream. `next` gives events, and says whether they are the last; if it throws,
  /// those before stay processed.
  void feed(const std::string& stream, const std::function<bool(Batch&)>& next);
  void subscribe(const std::string& stream, bool ends);
  Subscribers& subscribers() { return subscribers_; }

  /// As in `Session`.
  void on_progress(std::function<void(const Progress&)> watcher) {
    progress_.set_watcher(std::move(watcher));
  }
  void on_profile(std::function<void(const Profile&)> reader) { read_profile_ = std::move(reader); }

 private:
  /// The next answer. A profile that comes before it goes to its reader.
  Envelope await();
  /// Tells the watcher of progress meanwhile.
  Envelope await_watched();
  void begin_job();
  template <class Fill>
  void send(const Fill& fill, std::vector<Bytes> frames = {});

  uint64_t session_;
  Transport& transport_;
  std::atomic<uint64_t> job_ = session_ << 32;
  std::atomic<uint64_t> cancelled_job_ = 0;
  bool running_ = false;
  bool in_transaction_ = false;
  Location origin_;
  std::deque<Bytes> rows_;
  ProgressWatch progress_;
  std::function<void(const Profile&)> read_profile_;
  std::atomic<float> share_done_ = 0;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Envelope> inbox_;
  std::optional<Error> loss_;
  std::atomic<bool> has_lost_server_ = false;
  std::optional<Envelope> errand_;
  Subscribers subscribers_;
};

}  // namespace weft
