#include "dataflow/storage/common_dictionaries.hpp"

#include "codecs/gather.hpp"

namespace weft {
namespace {

std::vector<Vector> united(const std::vector<DictionaryPtr>& dictionaries) {
  std::vector<Vector> entries;
  entries.reserve(dictionaries.size());
  for (const DictionaryPtr& dictionary : dictionaries)
    entries.push_back(entries_of(dictionary, types::string));
  const Vector all = concatenate(entries).flat();
  for (size_t first = 0; Vector & own : entries) {
    own = all.slice(first, own.size);
    first += own.size;
  }
  return entries;
}

}  // namespace

struct CommonDictionaries::Union {
  std::vector<DictionaryPtr> parts;  ///< Held, so that no other comes to lie where they do.
  std::mutex mutex;
  std::vector<Vector> translations;
};

CommonDictionaries::Translations CommonDictionaries::of(
    const std::vector<DictionaryPtr>& dictionaries) {
  std::vector<const uint64_t*> key;
  key.reserve(dictionaries.size());
  for (const DictionaryPtr& dictionary : dictionaries) key.push_back(dictionary->offsets.get());
  std::shared_ptr<Union> found;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(known_, [](const auto& each) { return each.second.expired(); });
    std::weak_ptr<Union>& known = known_[std::move(key)];
    found = known.lock();
    if (!found) known = found = std::make_shared<Union>(dictionaries);
  }
  const std::lock_guard lock(found->mutex);
  if (found->translations.empty()) found->translations = united(dictionaries);
  return {found, &found->translations};
}

}  // namespace weft
