#include "codecs/message.hpp"
#include "dataflow/exec/operator.hpp"
#include "dataflow/exec/piece_inbox.hpp"

namespace weft {
namespace {

/// Folds the results of the maps from the left. Its input has one piece for each map, in source
/// order, and its child is the reduce function.
class Fold final : public Operator {
 public:
  explicit Fold(Blueprint& blueprint)
      : Operator(blueprint), input_(blueprint.input), sides_(blueprint.fold_sides) {}

  std::optional<Batch> next() override {
    if (reducing_) {
      if (reduced_.pull(child())) return Batch{};
      sides_.left = reduced_.take(types());
      child().reset();
      reducing_ = false;
    }
    const std::vector<Source>& partials = group_.sources.at(input_);
    if (next_partial_ == partials.size()) {
      if (!result_) result_.emplace(std::exchange(sides_, {}).left);
      return result_->next();
    }
    if (std::optional<Batch> partial = group_.pieces->take(partials[next_partial_])) {
      reducing_ = next_partial_++ != 0;
      (reducing_ ? sides_.right : sides_.left) = std::move(*partial);
    }
    return Batch{};
  }

 private:
  void clear() override {
    sides_ = {};
    reduced_ = {};
    result_.reset();
    next_partial_ = 0;
    reducing_ = false;
  }

  size_t input_;
  FoldSides& sides_;
  size_t next_partial_ = 0;
  bool reducing_ = false;
  Collector reduced_;
  std::optional<Slicer> result_;
};

class FoldSide final : public Operator {
 public:
  explicit FoldSide(Blueprint& blueprint)
      : Operator(blueprint),
        side_(blueprint.plan.getFoldSide().getRight() ? blueprint.fold_sides.right
                                                      : blueprint.fold_sides.left),
        columns_(read_numbers(blueprint.plan.getFoldSide().getColumns())) {}

  std::optional<Batch> next() override {
    if (!rows_) rows_.emplace(side_.pick(columns_));
    return rows_->next();
  }

 private:
  void clear() override { rows_.reset(); }

  const Batch& side_;
  std::vector<uint32_t> columns_;
  std::optional<Slicer> rows_;
};

}  // namespace

OperatorPtr make_fold(Blueprint& blueprint) { return std::make_unique<Fold>(blueprint); }
OperatorPtr make_fold_side(Blueprint& blueprint) { return std::make_unique<FoldSide>(blueprint); }

}  // namespace weft
