#include "actors/partition_actor.hpp"

namespace weft {

Actor::Next PartitionActor::receive(const Envelope& envelope) {
  if (envelope->isStore()) store(envelope);
  if (envelope->isFetch()) fetch(envelope);
  if (envelope->isRelease()) pieces_.release(envelope.job(), envelope->getRelease());
  if (envelope->isForget()) {
    pieces_.release(envelope.job());
    failures_.erase(envelope.job());
    if (envelope->getForget()) segments_.forget_removed_files();
  }
  return Next::wait;
}

void PartitionActor::store(const Envelope& envelope) {
  const auto request = envelope->getStore();
  const auto id = request.getId();
  const uint64_t job = envelope.job();
  try {
    if (!failures_.contains(job))
      pieces_.put({job, id.getStage(), id.getTask(), id.getAttempt(), request.getFirstIndex()},
                  envelope.frames());
  } catch (...) {
    failures_.emplace(job, Error::current());
  }
  send(envelope.from(), job, [](wire::Envelope::Builder out) { out.setStored(); });
  if (!request.hasReport()) return;
  if (const auto failure = failures_.find(job); failure != failures_.end())
    return report_failure(id, failure->second);
  send(planner_of(job), job,
       [&](wire::Envelope::Builder out) { out.setDone(request.getReport()); });
}

void PartitionActor::fetch(const Envelope& envelope) {
  const auto request = envelope->getFetch();
  std::vector<Bytes> frames;
  std::optional<Error> failure;
  try {
    for (const auto piece : request.getPieces()) {
      frames.push_back(pieces_.get(
          {envelope.job(), piece.getStage(), piece.getTask(), piece.getAttempt(), piece.getIndex()},
          request.getLast()));
    }
  } catch (...) {
    failure = Error::current();
  }
  const auto fill = [&](wire::Envelope::Builder out) {
    out.initPieces().setTicket(request.getTicket());
    if (failure) write_error(out.getPieces().initError(), *failure);
  };
  send(envelope.from(), envelope.job(), fill, std::move(frames));
}

}  // namespace weft
