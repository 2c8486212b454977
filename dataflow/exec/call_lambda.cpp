#include "codecs/errors.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/exec/operator.hpp"
#include "dataflow/function/lambda.hpp"

namespace weft {
namespace {

/// Calls a lambda once, on all the rows of its children.
class CallLambda final : public Operator {
 public:
  explicit CallLambda(Blueprint& blueprint)
      : Operator(blueprint),
        plan_(blueprint.plan.getCallLambda()),
        lambda_(Lambda::find(plan_.getId())) {}

  std::optional<Batch> next() override {
    if (result_) return result_->next();
    if (const size_t input = inputs_.size(); input < child_count()) {
      if (!rows_.pull(child(input)))
        inputs_.push_back(
            {read_schema(plan_.getInputs()[input]), rows_.take(child(input).types())});
      return Batch{};
    }
    Lambda::Table result = lambda_->body(std::exchange(inputs_, {}));
    if (result.schema != read_schema(plan_.getOutput())) {
      throw error(ErrorKind::data,
                  "in group {}, a lambda gave other columns than it gave for empty tables",
                  group_.index);
    }
    return result_.emplace(std::move(result.rows)).next();
  }

 private:
  void clear() override {
    rows_ = {};
    inputs_.clear();
    result_.reset();
  }

  wire::Operator::CallLambda::Reader plan_;
  std::shared_ptr<const Lambda> lambda_;
  Collector rows_;
  std::vector<Lambda::Table> inputs_;
  std::optional<Slicer> result_;
};

}  // namespace

OperatorPtr make_call_lambda(Blueprint& blueprint) {
  return std::make_unique<CallLambda>(blueprint);
}

}  // namespace weft
