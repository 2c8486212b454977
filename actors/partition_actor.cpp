#include "actors/partition_actor.hpp"

namespace weft {
namespace {

PieceStore::Key key_of(uint64_t job, wire::PieceRef::Reader piece) {
  return {job, piece.getStage(), piece.getTask(), piece.getAttempt(), piece.getIndex()};
}

}  // namespace

Actor::Next PartitionActor::receive(const Envelope& envelope) {
  if (envelope->isStore()) store(envelope);
  if (envelope->isFetch()) {
    answer_fetch(envelope, [&](wire::PieceRef::Reader piece) {
      return pieces_.get(key_of(envelope.job(), piece), envelope->getFetch().getLast());
    });
  }
  if (envelope->isHand()) hand_over(envelope);
  if (envelope->isRelease()) pieces_.release(envelope.job(), envelope->getRelease());
  if (envelope->isAbort()) forget(envelope.job(), envelope->getAbort());
  if (envelope->isForget()) {
    forget(envelope.job(), UINT32_MAX);
    if (envelope->getForget()) segments_.forget_removed_files();
  }
  return Next::wait;
}

void PartitionActor::forget(uint64_t job, uint32_t attempt) {
  pieces_.release_attempts(job, attempt);
  failures_.erase(failures_.lower_bound({job, 0}), failures_.upper_bound({job, attempt}));
}

void PartitionActor::store(const Envelope& envelope) {
  const auto request = envelope->getStore();
  const auto id = request.getId();
  const uint64_t job = envelope.job();
  const std::pair attempt(job, id.getAttempt());
  try {
    if (!failures_.contains(attempt))
      pieces_.put({job, id.getStage(), id.getTask(), id.getAttempt(), request.getFirstIndex()},
                  envelope.frames(),
                  request.getFillsImdc()
                      ? std::optional(std::min<size_t>(request.getAllowance(), fill_bytes_))
                      : std::nullopt);
  } catch (...) {
    failures_.emplace(attempt, Error::current());
  }
  send(envelope.from(), job, [](wire::Envelope::Builder out) { out.setStored(); });
  if (!request.hasReport()) return;
  if (const auto failure = failures_.find(attempt); failure != failures_.end())
    return report_failure(id, failure->second);
  size_t spilled_bytes = request.getReport().getSpilledBytes();
  for (const uint32_t stage : {id.getStage(), id.getStage() | side_stage_bit})
    spilled_bytes += pieces_.spilled_bytes({job, stage, id.getTask(), id.getAttempt(), 0});
  send(planner_of(job), job, [&](wire::Envelope::Builder out) {
    out.setDone(request.getReport());
    out.getDone().setSpilledBytes(spilled_bytes);
  });
}

void PartitionActor::hand_over(const Envelope& envelope) {
  const auto request = envelope->getHand();
  std::vector<Bytes> frames;
  std::vector<bool> spilled;
  std::optional<Error> failure;
  try {
    for (const auto piece : request.getPieces()) {
      frames.push_back(pieces_.get(key_of(envelope.job(), piece), false));
      spilled.push_back(pieces_.is_spilled(key_of(envelope.job(), piece)));
    }
  } catch (...) {
    failure = Error::current();
  }
  const auto fill = [&](wire::Envelope::Builder out) {
    auto hold = out.initHold();
    hold.setIds(request.getIds());
    hold.setAllowance(request.getAllowance());
    auto flags = hold.initSpilled(spilled.size());
    for (size_t i = 0; i < spilled.size(); ++i) flags.set(i, spilled[i]);
    if (failure) write_error(hold.initError(), *failure);
  };
  send(imdc_of(address().node), envelope.job(), fill, std::move(frames));
}

}  // namespace weft
