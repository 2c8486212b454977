#include "actors/coordinator.hpp"

#include <thread>
#include <utility>

#include <weft/worker.hpp>

#include "actors/guarded.hpp"
#include "actors/machine.hpp"
#include "actors/plugin_process.hpp"
#include "codecs/errors.hpp"
#include "codecs/location.hpp"
#include "dataflow/plan/session_state.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// No client has it, so the coordinator can speak as its client.
constexpr uint64_t own_session = 0;
constexpr auto checkpoint_patience = 30s;
constexpr auto hang_up_patience = 1s;

fs::path worker_program(const Options& options) {
  if (!options.worker_program.empty()) return options.worker_program;
  fs::path beside = fs::read_symlink("/proc/self/exe").replace_filename("weft");
  return fs::exists(beside) ? beside : "weft";
}

}  // namespace

Coordinator::Coordinator(ServerOptions options)
    : options_(std::move(options)),
      folder_(options_.node.data.empty() || options_.node.workers > 0
                  ? std::make_unique<PrivateFolder>()
                  : nullptr),
      settings_(node_settings()),
      transport_(settings_.has_workers, options_.log),
      node_(settings_, transport_) {
  if (settings_.has_workers) open_links();
  transport_.start([this](const Envelope& envelope) { route(envelope); });
  try {
    if (children_) children_->await_ready();
  } catch (...) {
    transport_.stop();
    throw;
  }
}

NodeSettings Coordinator::node_settings() const {
  const Options& node = options_.node;
  NodeSettings settings;
  settings.data_folder = node.data.empty() ? folder_->path() / "data" : fs::absolute(node.data);
  settings.threads = threads_for_each(node.threads, node.workers);
  settings.memory_bytes = memory_for_each(node.memory_bytes, 1);
  settings.has_workers = serves() || node.workers > 0;
  settings.durable = !node.data.empty();
  settings.serves = serves();
  settings.worker_wait = options_.worker_wait;
  settings.log = options_.log;
  if (!node.segments.empty() && node.data.empty())
    throw Error(ErrorKind::usage, "a store for segments needs a data folder", "give --data too");
  // Workers look for the store as they join.
  if (settings.has_workers || !node.segments.empty())
    DataFolder::prepare(settings.data_folder, settings.durable, node.segments);
  settings.segment_store = DataFolder::store_of(settings.data_folder);
  return settings;
}

std::shared_ptr<plan::SessionState> Coordinator::open_state() const {
  auto state = std::make_shared<plan::SessionState>(settings_.data_folder, settings_.durable);
  state->paths = paths_;
  if (serves()) state->plugin_host = std::make_unique<PluginProcess>(worker_program(options_.node));
  return state;
}

void Coordinator::open_links() {
  using Caller = Listener::Caller;
  constexpr auto client = Listener::Standing::client;
  listener_.emplace(transport_, options_.lost_after,
                    Listener::Handlers{[this](std::string_view key) { return keys_->role_of(key); },
                                       [this](const Caller& caller, const Envelope& envelope) {
                                         caller.standing == client
                                             ? clients_->receive(caller, envelope)
                                             : workers_->receive(caller, envelope);
                                       },
                                       [this](const Caller& caller, const std::string& dismissed) {
                                         caller.standing == client
                                             ? clients_->part(caller, dismissed)
                                             : workers_->part(caller, dismissed);
                                       }});
  const unsigned children = options_.node.workers;
  if (children > 0) {
    socket_folder_ = File::open(folder_->path(), O_RDONLY | O_DIRECTORY);
    listener_->listen_privately(*socket_folder_, coordinator_socket);
  }
  Endpoint own;
  if (serves()) {
    own = Endpoint::parse(options_.listen).resolved();
    own.port = listener_->listen(own, keys_.emplace(options_.keys).server_keys());
    endpoint_ = own.text();
    peer_keys_ = KeyPair::make();
    // Under /proc is this process's memory, with the keys in it.
    paths_ = {options_.allow,
              {settings_.data_folder,
               settings_.segment_store.starts_with("file:") ? "" : settings_.segment_store,
               keys_->path(), folder_ ? folder_->path() : "", "/proc"}};
  }
  children_.emplace(transport_,
                    std::vector<std::string>{
                        worker_program(options_.node), std::string(local_worker_command),
                        folder_ ? folder_->path() : "", own.host, std::to_string(settings_.threads),
                        std::to_string(memory_for_each(settings_.memory_bytes, children))},
                    children);
  workers_.emplace(transport_, *listener_, node_, *children_, [this](auto out) { brief(out); });
  clients_.emplace(transport_, *listener_, node_, options_.lost_after,
                   [this] { return open_state(); });
}

void Coordinator::brief(wire::Link::WorkerWelcome::Builder out) const {
  out.setLostAfterMs(options_.lost_after.count());
  out.setDataFolder(as_text(settings_.data_folder.native()));
  out.setSegments(as_text(settings_.segment_store));
  out.setDurable(settings_.durable);
  out.setPeerPublicKey(as_text(peer_keys_.public_key));
  out.setPeerSecretKey(as_text(peer_keys_.secret_key));
}

void Coordinator::route(const Envelope& envelope) {
  if (envelope.to().node != coordinator_node) {
    if (workers_) workers_->send(envelope);
  } else if (envelope.to() == client_of(own_session)) {
    checkpoint_answer_ = envelope;
  } else {
    node_.deliver(envelope);
  }
}

bool Coordinator::await(std::chrono::milliseconds patience,
                        const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!transport_.ask(condition)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

void Coordinator::stop() {
  if (std::exchange(stopped_, true)) return;
  const std::string why = "the server is stopping";
  transport_.ask([&] { clients_->refuse_new_work(); });
  transport_.log(
      fmt::format("stopping: what is running has {} s to finish", in_seconds(options_.stop_wait)));
  if (!await(options_.stop_wait, [&] { return !clients_->is_busy(); }))
    transport_.log("cancelling what is still running");
  transport_.ask([&] { clients_->dismiss_all(why); });

  transport_.send(Envelope::build(client_of(own_session), stream_actor, 0,
                                  [](wire::Envelope::Builder out) { out.setCheckpoint(); }));
  if (!await(checkpoint_patience, [&] { return checkpoint_answer_.has_value(); })) {
    transport_.log("the streams were not checkpointed in time");
  } else if (const auto failure = read_failure((*checkpoint_answer_)->getTaken())) {
    transport_.log("the streams were not checkpointed: " + failure->cause());
  }

  transport_.ask([&] { workers_->dismiss_all(why); });
  // Once a client has hung up, it has all that it was sent.
  await(hang_up_patience, [&] { return listener_->is_idle(); });
  transport_.stop();
  transport_.log("stopped");
}

struct Server::Parts : Coordinator {
  using Coordinator::Coordinator;
};

Server::Server(const ServerOptions& options) {
  guarded([&] {
    check_endpoint(options.listen);
    if (options.lost_after < 50ms || options.lost_after > 24h)
      throw Error(ErrorKind::usage, "a link is lost after 0.05 seconds to a day of silence");
    parts_ = std::make_unique<Parts>(options);
    parts_->transport().log("listening on " + endpoint());
  });
}

Server::~Server() = default;

const std::string& Server::endpoint() const { return parts_->endpoint(); }

void Server::stop() {
  guarded([&] { parts_->stop(); });
}

}  // namespace weft
