#pragma once

#include "actors/actor.hpp"
#include "dataflow/imdc/piece_holder.hpp"

namespace weft {

/// Holds the pieces of IMDCs that were made on its node, from one statement to the next.
class ImdcActor final : public Actor {
 public:
  ImdcActor(Address address, Transport& transport, const std::filesystem::path& spill_folder,
            size_t budget_bytes)
      : Actor(address, transport), pieces_(spill_folder, budget_bytes) {}

  Next receive(const Envelope& envelope) override;

 private:
  void hold(const Envelope& envelope);

  PieceHolder pieces_;
};

}  // namespace weft
