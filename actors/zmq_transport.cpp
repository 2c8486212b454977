#include "actors/zmq_transport.hpp"

#include <map>
#include <mutex>
#include <thread>

#include <zmq.hpp>

#include "codecs/errors.hpp"
#include "codecs/file.hpp"

namespace weft {
namespace {

constexpr const char* own_endpoint = "inproc://node";
/// Credit keeps queues far shorter than this. Reaching it is a fault, and is reported.
constexpr int most_queued_messages = 100'000;
constexpr int reconnect_ms = 5;

zmq::message_t frame_of(const Bytes& bytes) {
  auto* owner = new Bytes(bytes);
  return {const_cast<uint8_t*>(bytes.data.get()), bytes.size,
          [](void*, void* hint) { delete static_cast<Bytes*>(hint); }, owner};
}

Bytes bytes_of_frame(zmq::message_t frame) {
  const auto owner = std::make_shared<zmq::message_t>(std::move(frame));
  return {{owner, owner->data<uint8_t>()}, owner->size()};
}

/// Repeats a call that a signal interrupts.
template <class Call>
auto uninterrupted(const Call& call) {
  for (;;) {
    try {
      return call();
    } catch (const zmq::error_t& failure) {
      if (failure.num() != EINTR) throw;
    }
  }
}

}  // namespace

struct ZmqTransport::Sockets {
  Sockets(uint32_t own_node, bool has_peers)
      : node(own_node), context(has_peers ? 1 : 0), inbound(context, zmq::socket_type::pull) {}

  /// By way of the folder's descriptor, since a socket's path may have only 107 bytes.
  std::string endpoint_of(uint32_t other) const {
    if (!folder) throw error(ErrorKind::internal, "there is no node {}", other);
    return fmt::format("ipc:///proc/self/fd/{}/node-{}", folder->descriptor(), other);
  }

  zmq::socket_t& outbound_to(uint32_t other) {
    if (const auto known = outbound.find(other); known != outbound.end()) return known->second;
    zmq::socket_t socket(context, zmq::socket_type::push);
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::sndhwm, most_queued_messages);
    socket.set(zmq::sockopt::reconnect_ivl, reconnect_ms);
    socket.set(zmq::sockopt::reconnect_ivl_max, 1'000);
    socket.connect(other == node ? own_endpoint : endpoint_of(other));
    return outbound[other] = std::move(socket);
  }

  uint32_t node;
  std::optional<File> folder;
  zmq::context_t context;
  zmq::socket_t inbound;
  std::mutex sending;
  std::map<uint32_t, zmq::socket_t> outbound;
  std::vector<std::pair<int, std::function<void()>>> watched;
  std::thread receiver;
};

ZmqTransport::ZmqTransport(uint32_t node, const std::optional<std::filesystem::path>& folder)
    : sockets_(std::make_unique<Sockets>(node, folder.has_value())) {
  sockets_->inbound.set(zmq::sockopt::linger, 0);
  sockets_->inbound.set(zmq::sockopt::rcvhwm, most_queued_messages);
  sockets_->inbound.bind(own_endpoint);
  if (!folder) return;
  sockets_->folder = File::open(*folder, O_RDONLY | O_DIRECTORY);
  sockets_->inbound.bind(sockets_->endpoint_of(node));
}

ZmqTransport::~ZmqTransport() { stop(); }

void ZmqTransport::watch(int descriptor, std::function<void()> on_close) {
  sockets_->watched.emplace_back(descriptor, std::move(on_close));
}

void ZmqTransport::start(std::function<void(const Envelope&)> deliver) {
  sockets_->receiver = std::thread([this, deliver = std::move(deliver)] {
    try {
      receive(deliver);
    } catch (const zmq::error_t& failure) {
      if (failure.num() != ETERM) throw;
    }
  });
}

void ZmqTransport::stop() {
  sockets_->context.shutdown();
  if (sockets_->receiver.joinable()) sockets_->receiver.join();
}

void ZmqTransport::receive(const std::function<void(const Envelope&)>& deliver) {
  std::vector<zmq::pollitem_t> items{{sockets_->inbound.handle(), 0, ZMQ_POLLIN, 0}};
  for (const auto& [descriptor, on_close] : sockets_->watched)
    items.push_back({nullptr, descriptor, ZMQ_POLLIN, 0});
  for (;;) {
    uninterrupted([&] { return zmq::poll(items); });
    for (size_t i = 1; i < items.size(); ++i) {
      if (items[i].revents == 0) continue;
      items[i].fd = -1;
      sockets_->watched[i - 1].second();
    }
    if (items[0].revents == 0) continue;
    std::vector<Bytes> frames;
    for (bool more = true; more;) {
      zmq::message_t frame;
      if (!uninterrupted([&] { return sockets_->inbound.recv(frame); })) continue;
      more = frame.more();
      frames.push_back(bytes_of_frame(std::move(frame)));
    }
    try {
      const Bytes head = frames.front();
      frames.erase(frames.begin());
      deliver({head, std::move(frames)});
    } catch (...) {
      fmt::print(stderr, "weft: a message was refused: {}\n", Error::current().what());
    }
  }
}

void ZmqTransport::send(const Envelope& envelope) {
  const std::lock_guard lock(sockets_->sending);
  try {
    zmq::socket_t& socket = sockets_->outbound_to(envelope.to().node);
    const std::vector<Bytes>& frames = envelope.frames();
    for (size_t i = 0; i <= frames.size(); ++i) {
      zmq::message_t frame = frame_of(i == 0 ? envelope.head() : frames[i - 1]);
      const auto flags = zmq::send_flags::dontwait |
                         (i < frames.size() ? zmq::send_flags::sndmore : zmq::send_flags::none);
      if (!uninterrupted([&] { return socket.send(frame, flags); })) {
        throw error(ErrorKind::unavailable, "node {} takes no more messages", envelope.to().node);
      }
    }
  } catch (const zmq::error_t& failure) {
    if (failure.num() != ETERM)
      throw error(ErrorKind::unavailable, "cannot send to node {}: {}", envelope.to().node,
                  failure.what());
  }
}

}  // namespace weft
