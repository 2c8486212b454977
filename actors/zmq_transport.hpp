#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "actors/transport.hpp"

namespace weft {

/// One node's ZeroMQ sockets: inproc:// to itself, where no frame is copied, and ipc:// straight to
/// each other node. A thread of its own receives.
class ZmqTransport final : public Transport {
 public:
  /// Other nodes are reached only if there is a `folder` for the sockets. It must be private.
  ZmqTransport(uint32_t node, const std::optional<std::filesystem::path>& folder);
  ~ZmqTransport() override;

  /// Has the receiving thread call `on_close` once the other end of a socket is closed. Call it
  /// before `start`.
  void watch(int descriptor, std::function<void()> on_close);
  void start(std::function<void(const Envelope&)> deliver);
  /// Nothing is delivered after it returns, and what is sent is dropped.
  void stop();

  void send(const Envelope& envelope) override;

 private:
  struct Sockets;

  void receive(const std::function<void(const Envelope&)>& deliver);

  std::unique_ptr<Sockets> sockets_;
};

}  // namespace weft
