#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codecs/vector.hpp"

namespace weft {

/// Which group each row of a batch belongs to.
struct GroupedRows {
  /// One for each row, or one for each run.
  std::span<const int32_t> groups;
  /// If not empty, the rows come in runs of one group, and each ends before the row given here.
  std::span<const int32_t> run_ends;
};

/// The running state of one aggregate call, for every group. Rows go in by `update`, and the
/// serialised states of other instances by `merge`.
class Aggregator {
 public:
  virtual ~Aggregator() = default;

  virtual Type result_type() const = 0;
  virtual std::vector<Type> state_types() const = 0;

  /// New groups are empty.
  virtual void resize(size_t groups) = 0;
  virtual void update(const GroupedRows& rows, const Vector& values) = 0;
  virtual void merge(const GroupedRows& rows, std::span<const Vector> states) = 0;

  /// Each gives a row for every group, and ends the aggregator's use.
  virtual std::vector<Vector> serialise() = 0;
  virtual Vector finish() = 0;
};

std::vector<std::string> aggregate_names();
bool is_aggregate(std::string_view name);
/// Null if the aggregate `name` does not take this type. `count(*)` counts a constant.
std::unique_ptr<Aggregator> make_aggregator(std::string_view name, Type argument);

}  // namespace weft
