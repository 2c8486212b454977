#include "dataflow/exec/operator.hpp"

#include "codecs/gather.hpp"
#include "codecs/wire_types.hpp"

namespace weft {

Operator::Operator(Blueprint& blueprint)
    : group_(blueprint.group),
      children_(std::move(blueprint.children)),
      types_(read_list(blueprint.plan.getTypes(), read_type)) {}

void Operator::reset() {
  clear();
  for (const OperatorPtr& child : children_) child->reset();
}

std::optional<Batch> Slicer::next() {
  if (done()) return std::nullopt;
  const size_t count = std::min(batch_rows, batch_.rows - next_row_);
  return batch_.slice(std::exchange(next_row_, next_row_ + count), count);
}

void Collector::add(Batch batch) {
  if (batch.rows == 0) return;
  rows_ += batch.rows;
  bytes_ += batch.byte_count();
  parts_.push_back(std::move(batch));
}

bool Collector::pull(Operator& child) {
  std::optional<Batch> batch = child.next();
  if (batch) add(std::move(*batch));
  return batch.has_value();
}

Batch Collector::take(std::span<const Type> types) {
  std::vector<Batch> parts = std::exchange(*this, {}).parts_;
  return parts.empty() ? empty_batch(types) : concatenate(std::move(parts));
}

}  // namespace weft
