#pragma once

#include "codecs/cancellation.hpp"
#include "dataflow/function/negotiation.hpp"

namespace weft {

/// Where a plugin's code runs while a session's statements are planned. This one runs it in the
/// planner's own process.
class PluginHost {
 public:
  virtual ~PluginHost() = default;

  /// Loads the library's image, and gives what that says of its functions.
  virtual std::vector<PluginFunction> list(const PluginLibrary& library,
                                           const Cancellation& /*cancellation*/) {
    return PluginCode(library.image->hash(), library.name).listing();
  }

  /// As `negotiate`.
  virtual Terms settle(const PluginLibrary& library, wire::Contract::Reader offer,
                       const BindItem& bind, const Cancellation& /*cancellation*/) {
    return negotiate(PluginCode(offer.getPlace(), library.name), offer, bind).terms;
  }
};

}  // namespace weft
