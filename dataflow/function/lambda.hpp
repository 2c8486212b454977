#pragma once

#include <functional>
#include <memory>
#include <span>

#include "codecs/vector.hpp"

namespace weft {

/// A function of whole tables that lives in the embedding program. A plan names it by its id, which
/// only this process can look up, and only while it lives.
class Lambda {
 public:
  struct Table {
    Schema schema;
    Batch rows;
  };
  using Body = std::function<Table(std::span<const Table> inputs)>;

  static std::shared_ptr<const Lambda> make(Body body);
  /// Throws if it is not of this process.
  static std::shared_ptr<const Lambda> find(uint64_t id);

  uint64_t id = 0;
  /// Called by several threads at once.
  Body body;
};

}  // namespace weft
