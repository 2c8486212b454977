#pragma once

#include <chrono>

namespace weft {

/// How far a statement has come.
struct Progress {
  /// An estimate, from 0 to 1, that never falls.
  double share = 0;
  std::chrono::duration<double> elapsed{};
};

}  // namespace weft
