#pragma once

#include <map>
#include <mutex>

#include "codecs/vector.hpp"

namespace weft {

/// Unites the dictionaries that one column has in several segments, once for all who read those
/// segments at the same time. Safe to share between threads.
class CommonDictionaries {
 public:
  /// For each dictionary its entries, as flat text over one dictionary for all.
  using Translations = std::shared_ptr<const std::vector<Vector>>;

  /// The work is not done again for as long as anyone holds the result.
  Translations of(const std::vector<DictionaryPtr>& dictionaries);

 private:
  struct Union;

  std::mutex mutex_;
  /// By where their offsets lie, since each read of a segment describes the same memory anew.
  std::map<std::vector<const uint64_t*>, std::weak_ptr<Union>> known_;
};

}  // namespace weft
