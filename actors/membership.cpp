#include "actors/membership.hpp"

#include <unistd.h>

#include <utility>

#include "actors/machine.hpp"
#include "codecs/errors.hpp"
#include "codecs/location.hpp"
#include "codecs/user_input.hpp"

namespace weft {
namespace {

constexpr std::chrono::seconds goodbye_patience{1};

}  // namespace

Membership::Membership(Terms terms)
    : terms_(std::move(terms)),
      transport_(true, terms_.node.log),
      peers_(transport_, terms_.place,
             [this](uint32_t peer, const std::string& why) {
               transport_.log(fmt::format("cannot reach worker {}: {}", peer, why));
               coordinator_.send(link_envelope([&](wire::Link::Builder out) {
                 out.initUnreachable().setPeer(peer);
                 out.getUnreachable().setWhy(as_text(why));
               }));
             }),
      coordinator_(transport_, terms_.coordinator,
                   {[this](const Envelope& envelope) { receive(envelope); },
                    [this](const Dialer::Ending& ending) { end(ending); }}) {
  crash_notice_ =
      transport_.watch(nullptr, crashes_.descriptor(), [this] { report(crashes_.take()); });
  if (terms_.place.folder) {
    lifeline_ = transport_.watch(nullptr, STDIN_FILENO, [] { _exit(0); });
    coordinator_.set_lost_after(greeting_patience, false);
  }
  coordinator_.send(link_envelope([&](wire::Link::Builder out) {
    auto hello = out.initWorkerHello();
    peers_.describe(hello.initPeer());
    hello.setThreads(terms_.node.threads);
    hello.setHostName(as_text(this_host()));
    hello.setProcess(getpid());
    hello.setIsLocal(terms_.is_local);
  }));
  transport_.start([this](const Envelope& envelope) { route(envelope); });
}

void Membership::receive(const Envelope& envelope) {
  if (!envelope->isLink()) {
    if (!node_ || envelope.to().node != terms_.node.id)
      throw Error(ErrorKind::damaged, "it sent a message for another worker");
    return node_->deliver(envelope);
  }
  const Message<wire::Link> link = read_link(envelope);
  if (link->isWorkerWelcome() && !node_) begin(link->getWorkerWelcome());
  if (link->isPeerJoined()) peers_.add(link->getPeerJoined());
  if (link->isPeerLeft()) peers_.remove(link->getPeerLeft());
}

void Membership::begin(wire::Link::WorkerWelcome::Reader welcome) {
  NodeSettings& settings = terms_.node;
  settings.id = welcome.getId();
  settings.data_folder = view(welcome.getDataFolder());
  settings.segment_store = view(welcome.getSegments());
  settings.durable = welcome.getDurable();
  if (!is_uri(settings.segment_store) && !std::filesystem::is_directory(settings.segment_store)) {
    throw error(ErrorKind::usage, "its segments are in {}, which this machine does not have",
                settings.segment_store);
  }
  if (settings.scratch_folder.empty() && !std::filesystem::is_directory(settings.data_folder))
    settings.scratch_folder = std::filesystem::temp_directory_path();
  lost_after_ = std::chrono::milliseconds(welcome.getLostAfterMs());
  // A parent that is paused, as by Ctrl-Z, is waited for.
  coordinator_.set_lost_after(lost_after_, !terms_.place.folder);
  peers_.start(welcome);
  node_.emplace(settings, transport_);
  transport_.log(fmt::format("joined {} as worker {}", terms_.coordinator.endpoint, settings.id));
}

void Membership::route(const Envelope& envelope) {
  const uint32_t to = envelope.to().node;
  if (to == coordinator_node) return coordinator_.send(envelope);
  to == terms_.node.id ? node_->deliver(envelope) : peers_.send(envelope);
}

void Membership::leave() {
  transport_.post([this] {
    if (!node_) return end({});
    coordinator_.send(link_envelope([](wire::Link::Builder out) { out.initGoodbye(); }));
    deadline_ = transport_.after(goodbye_patience, [this] { end({}); });
  });
}

void Membership::report(const PluginCrash& crash) {
  coordinator_.send(link_envelope([&](wire::Link::Builder out) {
    auto goodbye = out.initGoodbye();
    goodbye.setWhy(crash.cause.data());
    goodbye.setJob(crash.task.job);
    goodbye.setStage(crash.task.stage);
    goodbye.setTask(crash.task.task);
    goodbye.setAttempt(crash.task.attempt);
  }));
}

void Membership::end(const Dialer::Ending& ending) {
  if (!std::exchange(has_ended_, true)) ended_.set_value({ending, node_.has_value(), lost_after_});
}

}  // namespace weft
