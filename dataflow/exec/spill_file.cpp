#include "dataflow/exec/spill_file.hpp"

#include "codecs/batch_bytes.hpp"
#include "dataflow/exec/sink.hpp"

namespace weft {

size_t holding_bytes(const Group& group) {
  return group.budget ? group.budget->holding_bytes() : SIZE_MAX;
}

SpillFile::SpillFile(const Group& group)
    : group_(group), file_(File::temporary(group.budget->spill_folder())) {}

SpillFile::Place SpillFile::write(const Batch& rows) {
  group_.cancellation.check();
  const Bytes bytes = encode_batch(rows);
  file_.write(bytes.span());
  group_.output->spilled_bytes += bytes.size;
  return {std::exchange(size_, size_ + bytes.size), bytes.size};
}

Batch SpillFile::read(Place place) {
  if (mapping_.size < place.offset + place.size) mapping_ = file_.map(size_);
  return decode_batch(mapping_.slice(place.offset, place.size));
}

}  // namespace weft
