#include "actors/library_exchange.hpp"

#include <utility>

#include "codecs/cancellation.hpp"
#include "codecs/errors.hpp"

namespace weft {
namespace {

std::map<std::string, std::string> missing_for(const Envelope& task) {
  std::map<std::string, std::string> missing;
  const Message<wire::Stage> stage(task.frames().at(0));
  for (const auto step : stage->getOperators()) {
    if (!step.isCallPlugin()) continue;
    const auto contract = step.getCallPlugin().getContract();
    if (contract.hasPlace() && !LibraryImage::find(contract.getPlace()))
      missing[contract.getPlace()] = contract.getPlugin();
  }
  return missing;
}

}  // namespace

std::vector<Envelope> LibraryExchange::pass(const Envelope& envelope) {
  if (envelope->isLibrary()) return take(envelope);
  if (envelope->isWantLibrary()) return answer(envelope), std::vector<Envelope>{};
  if (envelope->isRun() && holds_back(envelope)) return {};
  if (envelope->isAbort()) {
    std::erase_if(waiting_, [&](const Waiting& each) {
      const bool aborted = each.task.job() == envelope.job() &&
                           each.task->getRun().getId().getAttempt() <= envelope->getAbort();
      if (aborted) fail(each.task, Cancellation::error());
      return aborted;
    });
  }
  return {envelope};
}

bool LibraryExchange::holds_back(const Envelope& task) {
  if (task.to().node == coordinator_node) return false;
  Waiting waiting{task};
  try {
    waiting.missing = missing_for(task);
  } catch (...) {
    fail(task, Error::current());
    return true;
  }
  if (waiting.missing.empty()) return false;
  for (const auto& plugin : waiting.missing) {
    if (!asked_.insert(plugin.first).second) continue;
    transport_.send(Envelope::build(
        task.to(), planner_of(task.job()), task.job(),
        [&](wire::Envelope::Builder out) { out.setWantLibrary(as_text(plugin.first)); }));
  }
  waiting_.push_back(std::move(waiting));
  return true;
}

void LibraryExchange::answer(const Envelope& request) const {
  std::vector<Bytes> frames;
  if (const auto image = LibraryImage::find(request->getWantLibrary()))
    frames.push_back(image->contents());
  transport_.send(Envelope::build(
      request.to(), request.from(), request.job(),
      [&](wire::Envelope::Builder out) { out.setLibrary(request->getWantLibrary()); },
      std::move(frames)));
}

std::vector<Envelope> LibraryExchange::take(const Envelope& answer) {
  const std::string hash = answer->getLibrary();
  if (asked_.erase(hash) == 0) return {};
  std::optional<Error> failure;
  try {
    if (answer.frames().size() != 1)
      throw Error(ErrorKind::unavailable, "the coordinator no longer has it");
    const auto image = LibraryImage::of(answer.frames()[0].span());
    if (image->hash() != hash) throw Error(ErrorKind::damaged, "what came has another hash");
    received_.insert(image);
  } catch (...) {
    failure = Error::current();
  }
  std::vector<Envelope> ready;
  for (Waiting& each : std::exchange(waiting_, {})) {
    const auto plugin = each.missing.extract(hash);
    if (plugin && failure) {
      fail(each.task, error(failure->kind(), "worker {} cannot get the plugin {}: {}",
                            each.task.to().node, plugin.mapped(), failure->cause()));
    } else if (each.missing.empty()) {
      ready.push_back(std::move(each.task));
    } else {
      waiting_.push_back(std::move(each));
    }
  }
  return ready;
}

void LibraryExchange::fail(const Envelope& task, const Error& failure) const {
  transport_.send(Envelope::build(task.to(), planner_of(task.job()), task.job(),
                                  [&](wire::Envelope::Builder out) {
                                    out.initTaskFailed().setId(task->getRun().getId());
                                    write_error(out.getTaskFailed().initError(), failure);
                                  }));
}

}  // namespace weft
