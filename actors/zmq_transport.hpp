#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <string_view>

#include <weft/cluster.hpp>

#include "actors/transport.hpp"

namespace zmq {
class context_t;
}

namespace weft {

/// One process's ZeroMQ context, and the thread that owns its sockets. Whatever is sent goes to
/// that thread over inproc://, where no frame is copied, and is delivered or passed on from there.
/// With no peers there is nothing to wait for, so the senders take turns at being that thread:
/// waking another would cost a small statement more than its work.
class ZmqTransport final : public Transport {
 public:
  /// The transport holds it weakly: once its owner lets go, it is not called again.
  using Call = std::shared_ptr<const std::function<void()>>;

  /// Only if it `has_peers` can it have sockets to other processes, or `watch` and `after`.
  ZmqTransport(bool has_peers, Log log);
  /// Its other sockets must have been closed.
  ~ZmqTransport() override;

  /// From now on, each envelope that is sent is given to `route`.
  void start(std::function<void(const Envelope&)> route);
  /// Nothing is called after it returns, and what is sent is dropped.
  void stop();

  void send(const Envelope& envelope) override;
  /// From any thread: has the transport's thread do `work`, after what was sent before.
  void post(std::function<void()> work);
  /// Like `post`, but waits for the result.
  template <class Work>
  auto ask(const Work& work) {
    std::packaged_task<decltype(work())()> task(work);
    auto result = task.get_future();
    post([shared = std::make_shared<decltype(task)>(std::move(task))] { (*shared)(); });
    return result.get();
  }
  void log(std::string_view line) const;

  // The rest is for the transport's thread, or for before it starts.

  zmq::context_t& context();
  /// Calls `read` whenever a ZeroMQ socket, or else a descriptor, has something to read.
  [[nodiscard]] Call watch(void* socket, int descriptor, std::function<void()> read);
  [[nodiscard]] Call after(std::chrono::milliseconds delay, std::function<void()> work);

 private:
  struct Loop;

  std::unique_ptr<Loop> loop_;
};

}  // namespace weft
