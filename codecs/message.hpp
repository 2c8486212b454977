#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <capnp/message.h>

#include "codecs/memory.hpp"

namespace weft {

Bytes serialise(capnp::MessageBuilder& builder);
/// A reader that keeps `bytes` alive. It checks pointers as they are followed, and throws
/// `kj::Exception`, which `Error::current` translates.
std::shared_ptr<capnp::MessageReader> open_message(const Bytes& bytes);

/// An immutable Cap'n Proto message whose root is a `Struct`. Copies share it.
template <class Struct>
class Message {
 public:
  using Reader = typename Struct::Reader;

  Message() = default;
  explicit Message(const Bytes& bytes)
      : bytes_(bytes.aligned()), reader_(open_message(bytes_)), root_(reader_->getRoot<Struct>()) {}

  /// The message that `fill(Struct::Builder)` writes.
  template <class Fill>
  static Message build(const Fill& fill) {
    capnp::MallocMessageBuilder builder(128);
    fill(builder.initRoot<Struct>());
    return Message(serialise(builder));
  }

  static Message copy_of(Reader other) {
    capnp::MallocMessageBuilder builder(other.totalSize().wordCount + 1);
    builder.setRoot(other);
    return Message(serialise(builder));
  }

  const Reader& operator*() const { return root_; }
  const Reader* operator->() const { return &root_; }
  const Bytes& bytes() const { return bytes_; }

 private:
  Bytes bytes_;
  std::shared_ptr<capnp::MessageReader> reader_;
  Reader root_;
};

inline std::string_view view(capnp::Text::Reader text) { return {text.cStr(), text.size()}; }
inline std::string_view view(capnp::Data::Reader data) {
  return {data.asChars().begin(), data.size()};
}
inline capnp::Text::Reader as_text(const std::string& text) { return {text.c_str(), text.size()}; }
inline capnp::Data::Reader as_data(const Bytes& bytes) { return {bytes.data.get(), bytes.size}; }
inline capnp::Data::Reader as_data(std::string_view bytes) {
  return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
}
inline Bytes copy_bytes(capnp::Data::Reader data) {
  return Bytes::copy_of({data.begin(), data.size()});
}

/// Numbers, for a list's setter.
template <class T>
kj::ArrayPtr<const T> as_list(const std::vector<T>& numbers) {
  return {numbers.data(), numbers.size()};
}

/// What `read(element)` gives for each element of a list.
template <class List, class Read>
auto read_list(const List& list, const Read& read) {
  std::vector<std::decay_t<decltype(read(list[0]))>> items;
  items.reserve(list.size());
  for (const auto element : list) items.push_back(read(element));
  return items;
}

template <class List>
auto read_numbers(const List& list) {
  return read_list(list, [](auto number) { return number; });
}

template <class List>
std::vector<std::string> read_strings(const List& list) {
  return read_list(list, [](auto text) { return std::string(view(text)); });
}

/// Calls `write(element, item)` for each item, given a list of as many elements.
template <class List, class Items, class Write>
void write_list(List list, const Items& items, const Write& write) {
  unsigned at = 0;
  for (const auto& item : items) write(list[at++], item);
}

/// Fills a `List(Data)` of the same size.
template <class List, class Items>
void write_data(List list, const Items& items) {
  unsigned at = 0;
  for (const auto& item : items) list.set(at++, as_data(item));
}

}  // namespace weft
