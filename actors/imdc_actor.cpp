#include "actors/imdc_actor.hpp"

namespace weft {

Actor::Next ImdcActor::receive(const Envelope& envelope) {
  if (envelope->isHold()) hold(envelope);
  if (envelope->isFetch())
    answer_fetch(envelope,
                 [&](wire::PieceRef::Reader piece) { return pieces_.get(piece.getHeld()); });
  if (envelope->isDrop()) {
    for (const uint64_t id : envelope->getDrop()) pieces_.drop(id);
  }
  return Next::wait;
}

void ImdcActor::hold(const Envelope& envelope) {
  const auto request = envelope->getHold();
  std::vector<uint64_t> spilled;
  std::optional<Error> failure;
  try {
    if (request.hasError()) throw read_error(request.getError());
    std::vector<PieceHolder::Piece> pieces;
    for (size_t i = 0; i < request.getIds().size(); ++i)
      pieces.push_back({request.getIds()[i], envelope.frames().at(i), request.getSpilled()[i]});
    spilled = pieces_.hold(std::move(pieces), request.getAllowance());
  } catch (...) {
    failure = Error::current();
  }
  send(planner_of(envelope.job()), envelope.job(), [&](wire::Envelope::Builder out) {
    out.initHeld().setSpilled(as_list(spilled));
    if (failure) write_error(out.getHeld().initError(), *failure);
  });
}

}  // namespace weft
