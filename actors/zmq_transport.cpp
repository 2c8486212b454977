#include "actors/zmq_transport.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "actors/zmq_frames.hpp"
#include "codecs/errors.hpp"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;
using WeakCall = ZmqTransport::Call::weak_type;

constexpr const char* own_endpoint = "inproc://node";
/// Three for each peer of a worker.
constexpr int most_sockets = 8'192;

}  // namespace

struct ZmqTransport::Loop {
  Loop(bool peers, Log to)
      : has_peers(peers),
        log(std::move(to)),
        context(has_peers ? 1 : 0, has_peers ? most_sockets : ZMQ_MAX_SOCKETS_DFLT),
        inbound(context, zmq::socket_type::pull),
        outbound(context, zmq::socket_type::push) {}

  /// An empty message stands for the next of `posted`.
  void enqueue(const Bytes& head, const std::vector<Bytes>& frames) {
    try {
      for (size_t i = 0; i <= frames.size(); ++i) {
        if (!try_send(outbound, frame_of(i == 0 ? head : frames[i - 1]), i < frames.size()))
          throw Error(ErrorKind::unavailable, "the node takes no more messages");
      }
      ++uncarried;
    } catch (const zmq::error_t& failure) {
      if (failure.num() != ETERM)
        throw error(ErrorKind::unavailable, "cannot send a message: {}", failure.what());
    }
  }

  void take(std::vector<zmq::message_t> message) {
    if (message.at(0).empty()) {
      std::unique_lock lock(sending);
      const std::function<void()> work = std::move(posted.front());
      posted.pop_front();
      lock.unlock();
      return work();
    }
    std::vector<Bytes> frames;
    for (size_t i = 1; i < message.size(); ++i)
      frames.push_back(bytes_of_frame(std::move(message[i])));
    route({bytes_of_frame(std::move(message[0])), std::move(frames)});
  }

  void read_inbound() {
    for (int i = 0; i < messages_per_turn; ++i) {
      std::vector<zmq::message_t> message = try_receive(inbound);
      if (message.empty()) return;
      take(std::move(message));
    }
  }

  void turn() {
    std::erase_if(watched, [](const auto& entry) { return entry.second.expired(); });
    items.clear();
    for (const auto& [item, read] : watched) items.push_back(item);
    auto wait = std::chrono::milliseconds(-1);
    if (!timers.empty()) {
      wait = std::chrono::ceil<std::chrono::milliseconds>(
          std::max(timers.begin()->first - Clock::now(), Clock::duration(0)));
    }
    uninterrupted([&] { return zmq::poll(items, wait); });
    for (size_t i = 0; i < items.size(); ++i) {
      if (items[i].revents == 0) continue;
      if (const Call read = watched[i].second.lock()) (*read)();
    }
    while (!timers.empty() && timers.begin()->first <= Clock::now()) {
      if (const Call work = timers.extract(timers.begin()).mapped().lock()) (*work)();
    }
  }

  template <class Work>
  void carry_on_after(const Work& work) const {
    try {
      work();
    } catch (...) {
      if (stopping) return;
      const std::string line = fmt::format("a message was lost: {}", Error::current().what());
      log ? log(line) : fmt::print(stderr, "weft: {}\n", line);
    }
  }

  void run() {
    while (!stopping) carry_on_after([&] { turn(); });
  }

  /// Delivers what has been queued, unless a thread is at it. Messages are counted, since a read
  /// that finds none makes ZeroMQ signal the next through the kernel.
  void carry(std::unique_lock<std::mutex>& lock) {
    if (has_peers || !route || std::exchange(has_carrier, true)) return;
    for (; uncarried != 0 && !stopping; --uncarried) {
      lock.unlock();
      carry_on_after([&] { take(try_receive(inbound)); });
      lock.lock();
    }
    has_carrier = false;
    carrier_left.notify_all();
  }

  bool has_peers;
  Log log;
  zmq::context_t context;
  zmq::socket_t inbound;
  std::mutex sending;
  zmq::socket_t outbound;
  std::deque<std::function<void()>> posted;
  size_t uncarried = 0;
  bool has_carrier = false;
  std::condition_variable carrier_left;
  std::function<void(const Envelope&)> route;
  std::vector<std::pair<zmq::pollitem_t, WeakCall>> watched;
  std::vector<zmq::pollitem_t> items;
  std::multimap<Clock::time_point, WeakCall> timers;
  Call reader;
  std::atomic<bool> stopping = false;
  std::thread thread;
};

ZmqTransport::ZmqTransport(bool has_peers, Log log)
    : loop_(std::make_unique<Loop>(has_peers, std::move(log))) {
  loop_->inbound.set(zmq::sockopt::linger, 0);
  loop_->inbound.set(zmq::sockopt::rcvhwm, most_queued_messages);
  loop_->inbound.bind(own_endpoint);
  loop_->outbound.set(zmq::sockopt::linger, 0);
  loop_->outbound.set(zmq::sockopt::sndhwm, most_queued_messages);
  loop_->outbound.connect(own_endpoint);
  loop_->reader = watch(loop_->inbound.handle(), 0, [this] { loop_->read_inbound(); });
}

ZmqTransport::~ZmqTransport() { stop(); }

void ZmqTransport::start(std::function<void(const Envelope&)> route) {
  std::unique_lock lock(loop_->sending);
  loop_->route = std::move(route);
  if (loop_->has_peers) loop_->thread = std::thread([this] { loop_->run(); });
  loop_->carry(lock);
}

void ZmqTransport::stop() {
  loop_->stopping = true;
  loop_->context.shutdown();
  if (loop_->thread.joinable()) loop_->thread.join();
  std::unique_lock lock(loop_->sending);
  loop_->carrier_left.wait(lock, [&] { return !loop_->has_carrier; });
}

void ZmqTransport::send(const Envelope& envelope) {
  std::unique_lock lock(loop_->sending);
  loop_->enqueue(envelope.head(), envelope.frames());
  loop_->carry(lock);
}

void ZmqTransport::post(std::function<void()> work) {
  std::unique_lock lock(loop_->sending);
  loop_->enqueue({}, {});
  loop_->posted.push_back(std::move(work));
  loop_->carry(lock);
}

void ZmqTransport::log(std::string_view line) const {
  if (loop_->log) loop_->log(line);
}

zmq::context_t& ZmqTransport::context() { return loop_->context; }

ZmqTransport::Call ZmqTransport::watch(void* socket, int descriptor, std::function<void()> read) {
  Call call = std::make_shared<const std::function<void()>>(std::move(read));
  loop_->watched.emplace_back(zmq::pollitem_t{socket, descriptor, ZMQ_POLLIN, 0}, call);
  return call;
}

ZmqTransport::Call ZmqTransport::after(std::chrono::milliseconds delay,
                                       std::function<void()> work) {
  Call call = std::make_shared<const std::function<void()>>(std::move(work));
  loop_->timers.emplace(Clock::now() + delay, call);
  return call;
}

}  // namespace weft
