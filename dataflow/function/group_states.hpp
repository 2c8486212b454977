#pragma once

#include <algorithm>

#include "dataflow/function/aggregate_families.hpp"
#include "dataflow/function/folds.hpp"

/// What the aggregates share whose state is one number for each group.
namespace weft {

/// As `resize` does, but in vector instructions.
template <class T>
void grow(Buffer<T>& states, size_t count, T identity) {
  const size_t before = states.size();
  if (count <= before) return;
  states.resize(count);
  simd::for_each(count - before,
                 [identity, out = states.data() + before](size_t i) { out[i] = identity; });
}

/// Folds each row, or each run by `over_run(values, count)`, into its group's state.
template <class State, class T, class Fold, class OverRun>
void fold_rows(const GroupedRows& rows, Buffer<State>& states, const T* values, Fold fold,
               OverRun over_run) {
  simd::run([=, out = states.data(), groups = rows.groups, ends = rows.run_ends] {
    if (ends.empty()) {
      for (size_t row = 0; row < groups.size(); ++row) fold(out[groups[row]], values[row]);
    }
    int32_t start = 0;
    for (size_t run = 0; run < ends.size(); start = ends[run++]) {
      fold(out[groups[run]], over_run(values + start, static_cast<size_t>(ends[run] - start)));
    }
  });
}

/// Which groups have had a value, for the aggregates that are NULL until then.
class Seen {
 public:
  void resize(size_t groups) { grow(flags_, groups, uint8_t{0}); }

  void update(const GroupedRows& rows, const Vector& values) {
    const size_t known = std::exchange(known_, flags_.size());
    if (!values.valid && rows.fills_new_groups && settled_ == known) {
      std::fill(flags_.begin() + static_cast<ptrdiff_t>(settled_), flags_.end(), 1);
      settled_ = flags_.size();
      return;
    }
    if (values.valid) {
      fold_rows(
          rows, flags_, values.flat().valid.get(),
          [](uint8_t& seen, uint8_t valid) { seen |= valid; },
          [](const uint8_t* run, size_t count) { return std::memchr(run, 1, count) != nullptr; });
      return;
    }
    // Once every older group has had a value, only the new ones need marking.
    if (settled_ == flags_.size()) return;
    for (uint8_t* flags = flags_.data(); const int32_t group : rows.groups) flags[group] = 1;
    while (settled_ < flags_.size() && flags_[settled_]) ++settled_;
  }

  Vector mask(Vector values) {
    if (std::find(flags_.begin() + static_cast<ptrdiff_t>(settled_), flags_.end(), 0) !=
        flags_.end())
      values.valid = share(std::move(flags_));
    return values;
  }

 private:
  Buffer<uint8_t> flags_;
  size_t settled_ = 0;  ///< The groups below it have all had a value.
  size_t known_ = 0;    ///< How many groups there were at the last batch.
};

template <std::unique_ptr<Aggregator> (*make)(Type)>
std::unique_ptr<Aggregator> of_one(std::span<const Type> arguments) {
  return arguments.size() == 1 ? make(arguments[0]) : nullptr;
}

template <std::unique_ptr<Aggregator> (*make)(Type)>
std::unique_ptr<Aggregator> of_boolean(std::span<const Type> arguments) {
  const bool suits =
      arguments.size() == 1 && (arguments[0] == types::boolean || arguments[0] == types::null);
  return suits ? make(types::boolean) : nullptr;
}

}  // namespace weft
