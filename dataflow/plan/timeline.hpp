#pragma once

#include <map>

#include <weft/profile.hpp>

#include "codecs/envelope.hpp"

namespace weft::plan {

/// What each mapper and reducer has run, in bounded space: when there are too many spans, short
/// neighbours become one, of the stage that took longest.
class Timeline {
 public:
  static constexpr size_t most_spans = 2'000;

  /// In order of their ends.
  void add(Address runner, Profile::Span span);
  std::vector<Profile::Runner> runners() const;

 private:
  void coarsen(Profile::Time now);
  size_t limit() const { return std::max(most_spans, 4 * spans_.size()); }

  std::map<Address, std::vector<Profile::Span>> spans_;
  size_t count_ = 0;
};

}  // namespace weft::plan
