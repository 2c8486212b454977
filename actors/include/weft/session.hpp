#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <arrow/type_fwd.h>
#include <weft/error.hpp>
#include <weft/map_reduce.hpp>
#include <weft/progress.hpp>
#include <weft/value.hpp>

namespace weft {

struct Options {
  /// The data folder, made if it is absent. If empty, the database is temporary.
  std::filesystem::path data;
  /// Threads that compute, in each process that runs tasks. If 0, the cores are shared out.
  unsigned threads = 0;
  /// Worker processes to start. If 0, tasks run in this process.
  unsigned workers = 0;
  /// For rows and hash tables, in all the processes together. If 0, most of the machine's memory.
  uint64_t memory_bytes = 0;
  /// What to start as a worker. If empty, the `weft` beside this program, or else the one on PATH.
  std::filesystem::path worker_program;
  /// Where a new data folder keeps its segments: a path, or a `file://` or `s3://` URI. The folder
  /// remembers it, and refuses another. If empty, they are inside a new folder.
  std::string segments;
};

struct ConnectOptions {
  /// The folder with a client's key. If empty: $WEFT_KEYS, or else $XDG_CONFIG_HOME/weft/keys, or
  /// else ~/.config/weft/keys.
  std::filesystem::path keys;
};

/// Takes a stream's next events. It is called on a thread of the session's, one call at a time, and
/// must not use the session. If it throws, it is not called again and the session's write fails.
using Subscriber = std::function<void(const std::shared_ptr<arrow::RecordBatch>&)>;
using SubscriberMaker =
    std::function<Subscriber(std::string_view stream, const std::shared_ptr<arrow::Schema>&)>;

class Client;
struct Profile;  // In <weft/profile.hpp>.

/// What one statement gives. Its rows are computed as they are read, so any call may throw `Error`.
/// It must not outlive its session, and can be read until the session's next statement.
class Result {
 public:
  /// Null if the statement gives no rows, as CREATE and INSERT do.
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  /// The next one or more rows, or null at the end. A batch stays valid for as long as it is held.
  std::shared_ptr<arrow::RecordBatch> next();
  /// All the rows that are left.
  std::shared_ptr<arrow::Table> table();

 private:
  friend class Session;
  Result(Client& client, std::shared_ptr<arrow::Schema> schema);

  Client* client_;
  uint64_t job_;
  std::shared_ptr<arrow::Schema> schema_;
};

/// A database, and the current database, functions and LET names of one user of it. It is for one
/// thread at a time, except for `cancel`. Every call throws only `Error`, and a statement that
/// throws has changed nothing, except that a stream keeps the events before a fault.
class Session {
 public:
  /// Starts a node inside this process.
  static Session open(const Options& options = {});
  /// Reaches a server at "tcp://HOST:PORT" or "HOST:PORT". Paths in statements are then the
  /// server's, and lambdas are refused. If the server is lost, this and every later call throw
  /// `ErrorKind::unavailable`, and a write that was under way may or may not have been made.
  static Session connect(std::string_view endpoint, const ConnectOptions& options = {});

  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  /// Cancels what is running, and stops the workers that it started.
  ~Session();

  /// Gives `$name` a value in later statements.
  void set(std::string_view name, const Value& value);

  /// Runs the statements of a script in order, up to the first that fails, and returns the result
  /// of the last. Errors name `file`.
  Result run(std::string_view script, std::string_view file = "<sql>");
  /// Like `run`, with a value for each of `$1`, `$2`, ..., or else for each `?` of the whole
  /// script.
  Result execute(std::string_view script, const std::vector<Value>& values,
                 std::string_view file = "<sql>");
  /// Like `run`, but passes each result to `use` as its statement starts to give it.
  void run_each(std::string_view script, std::string_view file,
                const std::function<void(Result&)>& use);
  /// The same for a part of a script, which starts at `origin`.
  void run_each(std::string_view script, const Location& origin,
                const std::function<void(Result&)>& use);

  /// Whether a BEGIN is still waiting for its COMMIT. If the session ends first, it is rolled back.
  bool in_transaction() const;

  /// Adds rows to a table, all or none; or to a stream, and returns when all that they cause has
  /// been delivered. The batch must have its columns, by name.
  void append(std::string_view table, const arrow::RecordBatch& rows);

  /// Gives the stream's events from now on to `subscriber`, in the place of any earlier one.
  void subscribe(std::string_view stream, Subscriber subscriber);
  void unsubscribe(std::string_view stream);
  /// Says where the events of a SUBSCRIBE statement go. Without it, that is an error.
  void on_subscribe(SubscriberMaker make_subscriber);
  /// Waits, while subscribers are called, until `cancel`. Throws if a subscriber or a query fails.
  void follow();

  /// Lines up SQL queries, as multiTableRepartitionDS does; or one with no column, as sqlDS does.
  Sources multi_table_repartition_ds(const std::vector<std::string>& queries,
                                     const Repartition& how = {});
  /// The rows of `mr`. The session keeps its lambdas until the next `mr` or `imr`.
  Result mr(const Sources& sources, Function map, Function reduce = {}, Function final = {},
            bool parallel = true);

  /// The last state of `imr`. `initial` is a query, and `until` a count of rounds or a function.
  Result imr(const Sources& sources, std::string_view initial, Function map, Function reduce,
             Function final, std::variant<uint64_t, Function> until);

  /// Once a statement has run for a second, `watcher` is called ten times a second, by the call
  /// that waits for it. It must neither throw nor use the session, but to `cancel`.
  void on_progress(std::function<void(const Progress&)> watcher);
  /// `reader` is called likewise at the end of each later statement that ran a job, failed or not.
  /// An empty function stops either.
  void on_profile(std::function<void(const Profile&)> reader);

  /// Makes the running statement, and the script that it is in, fail with `ErrorKind::cancelled`.
  void cancel();

 private:
  struct Parts;
  explicit Session(std::unique_ptr<Parts> parts);

  void run_script(std::string_view script, const Location& origin, const std::vector<Value>* values,
                  const std::function<void(Result&)>& use);

  std::unique_ptr<Parts> parts_;
};

}  // namespace weft
