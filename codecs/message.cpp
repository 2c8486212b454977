#include "codecs/message.hpp"

#include <capnp/serialize.h>
#include <kj/io.h>

namespace weft {

Bytes serialise(capnp::MessageBuilder& builder) {
  const size_t size = capnp::computeSerializedSizeInWords(builder) * sizeof(capnp::word);
  auto bytes = allocate_array<uint8_t>(size);
  kj::ArrayOutputStream out({bytes.get(), size});
  capnp::writeMessage(out, builder);
  return {std::move(bytes), size};
}

std::shared_ptr<capnp::MessageReader> open_message(const Bytes& bytes) {
  struct Open {
    Bytes bytes;
    capnp::FlatArrayMessageReader reader;

    // The default limit counts every read, and a stage is read again for each of its groups.
    explicit Open(const Bytes& held)
        : bytes(held),
          reader({reinterpret_cast<const capnp::word*>(held.data.get()),
                  held.size / sizeof(capnp::word)},
                 {.traversalLimitInWords = UINT64_MAX}) {}
  };
  const auto open = std::make_shared<Open>(bytes);
  return {open, &open->reader};
}

}  // namespace weft
