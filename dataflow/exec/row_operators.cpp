#include <algorithm>

#include "codecs/message.hpp"
#include "dataflow/exec/evaluator.hpp"
#include "dataflow/exec/operator.hpp"
#include "dataflow/exec/selection.hpp"

namespace weft {
namespace {

class Filter final : public Operator {
 public:
  explicit Filter(Blueprint& blueprint)
      : Operator(blueprint),
        condition_(blueprint.plan.getFilter().getCondition()),
        keep_(read_numbers(blueprint.plan.getFilter().getKeep())) {}

  std::optional<Batch> next() override {
    std::optional<Batch> batch = child().next();
    if (!batch || batch->rows == 0) return batch;
    return Selection(condition_.evaluate(*batch, group_).at(0)).apply(batch->pick(keep_));
  }

 private:
  Evaluator condition_;
  std::vector<uint32_t> keep_;
};

class Project final : public Operator {
 public:
  explicit Project(Blueprint& blueprint)
      : Operator(blueprint), columns_(blueprint.plan.getProject()) {}

  std::optional<Batch> next() override {
    std::optional<Batch> batch = child().next();
    if (batch && batch->rows != 0) batch->columns = columns_.evaluate(*batch, group_);
    return batch;
  }

 private:
  Evaluator columns_;
};

class Limit final : public Operator {
 public:
  explicit Limit(Blueprint& blueprint)
      : Operator(blueprint),
        first_(blueprint.plan.getLimit().getOffset()),
        end_(first_ + blueprint.plan.getLimit().getCount()) {}

  std::optional<Batch> next() override {
    if (seen_ >= end_) return std::nullopt;
    const std::optional<Batch> batch = child().next();
    if (!batch) return std::nullopt;
    const size_t start = std::exchange(seen_, seen_ + batch->rows);
    const size_t from = std::clamp(first_, start, seen_);
    return batch->slice(from - start, std::clamp(end_, from, seen_) - from);
  }

 private:
  void clear() override { seen_ = 0; }

  size_t first_;
  size_t end_;
  size_t seen_ = 0;
};

class UnionAll final : public Operator {
 public:
  using Operator::Operator;

  std::optional<Batch> next() override {
    for (; current_ < child_count(); ++current_) {
      if (std::optional<Batch> batch = child(current_).next()) return batch;
    }
    return std::nullopt;
  }

 private:
  void clear() override { current_ = 0; }

  size_t current_ = 0;
};

}  // namespace

OperatorPtr make_filter(Blueprint& blueprint) { return std::make_unique<Filter>(blueprint); }
OperatorPtr make_project(Blueprint& blueprint) { return std::make_unique<Project>(blueprint); }
OperatorPtr make_limit(Blueprint& blueprint) { return std::make_unique<Limit>(blueprint); }
OperatorPtr make_union_all(Blueprint& blueprint) { return std::make_unique<UnionAll>(blueprint); }

}  // namespace weft
