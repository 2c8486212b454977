#include "actors/zmq_frames.hpp"

#include <cstring>

#include <fmt/format.h>

#include "actors/packets.hpp"
#include "actors/unseen_order.hpp"

namespace weft {
namespace {

constexpr int most_unread_packets = 256;
/// What encryption adds to a packet, and more.
constexpr int64_t frame_overhead_bytes = 1'024;

}  // namespace

zmq::message_t frame_of(const Bytes& bytes) {
  if (bytes.size == 0) return {};
  auto* owner = new Bytes(bytes);
  handing_over(owner);
  return {const_cast<uint8_t*>(bytes.data.get()), bytes.size,
          [](void*, void* hint) {
            taking_over(hint);
            delete static_cast<Bytes*>(hint);
          },
          owner};
}

Bytes bytes_of_frame(zmq::message_t frame) {
  const auto owner = std::make_shared<zmq::message_t>(std::move(frame));
  return {{owner, owner->data<uint8_t>()}, owner->size()};
}

bool try_send(zmq::socket_t& socket, zmq::message_t frame, bool more) {
  const auto flags =
      zmq::send_flags::dontwait | (more ? zmq::send_flags::sndmore : zmq::send_flags::none);
  handing_over(frame.data());
  return uninterrupted([&] { return socket.send(frame, flags); }).has_value();
}

std::vector<zmq::message_t> try_receive(zmq::socket_t& socket) {
  std::vector<zmq::message_t> frames;
  while (frames.empty() || frames.back().more()) {
    zmq::message_t frame;
    if (!uninterrupted([&] { return socket.recv(frame, zmq::recv_flags::dontwait); })) return {};
    taking_over(frame.data());
    frames.push_back(std::move(frame));
  }
  return frames;
}

MonitoredSocket::MonitoredSocket(zmq::context_t& context, zmq::socket_type type, int event_kinds)
    : socket(context, type), events(context, zmq::socket_type::pair) {
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::sndhwm, most_queued_messages);
  socket.set(zmq::sockopt::rcvhwm, most_unread_packets);
  socket.set(zmq::sockopt::maxmsgsize, int64_t{most_packet_bytes} + frame_overhead_bytes);
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  // A closed socket's name is given up only some time later.
  const std::string name = fmt::format("inproc://events-{}-{}", socket.handle(),
                                       std::chrono::steady_clock::now().time_since_epoch().count());
  if (zmq_socket_monitor(socket.handle(), name.c_str(), event_kinds) != 0) throw zmq::error_t();
  events.set(zmq::sockopt::linger, 0);
  events.set(zmq::sockopt::rcvhwm, 0);
  events.connect(name);
}

// ZeroMQ's thread would block on an event that nobody can read.
MonitoredSocket::~MonitoredSocket() { zmq_socket_monitor(socket.handle(), nullptr, 0); }

std::optional<MonitoredSocket::Event> MonitoredSocket::next_event() {
  const std::vector<zmq::message_t> frames = try_receive(events);
  if (frames.empty()) return std::nullopt;
  Event event;
  std::memcpy(&event.kind, frames[0].data(), sizeof event.kind);
  std::memcpy(&event.value, frames[0].data<char>() + sizeof event.kind, sizeof event.value);
  return event;
}

}  // namespace weft
