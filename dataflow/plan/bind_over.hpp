#pragma once

#include "dataflow/plan/binder.hpp"

namespace weft::plan {

/// Whether SQL has a function of this name that needs OVER.
bool is_window_function(std::string_view name);
std::vector<std::string> window_function_names();

/// Collects the calls with OVER of one SELECT. Each becomes a new column.
class OverBinder {
 public:
  /// `select` must outlive it.
  OverBinder(Binder& binder, const ast::Select& select);

  /// `place` binds the arguments and the keys.
  ExprPtr bind(const ast::Expr& over, const Place& place);

  bool empty() const { return results_.empty(); }
  bool gives(ColumnId id) const { return results_.contains(id); }
  /// Whether `expr` reads the result of a call.
  bool is_read_by(const Expr& expr) const;
  /// `expr`, which stands in a clause that comes before windows. An alias can bring one there.
  ExprPtr without_windows(ExprPtr expr, std::string_view clause, const Location& at) const;

  /// Replaces every argument and key.
  void rewrite_inputs(const std::function<ExprPtr(const ExprPtr&)>& replacement);
  /// `rows`, with a column for each call.
  NodePtr added_to(NodePtr rows) const;

 private:
  /// A window as written, with what it takes from the one that it names.
  struct Definition {
    std::span<const ast::Expr> partition_by;
    std::span<const ast::OrderItem> order_by;
    const ast::Over::Frame* frame = nullptr;
  };

  Definition resolve(const ast::Over& over) const;
  ExprPtr input(const ast::Expr& expr, const Place& place) const;
  Windows::Window& window_of(const Definition& definition, const Place& place);
  Windows::Call call_of(const ast::Expr& written, const Place& place) const;
  void set_frame(Windows::Call& call, const ast::Over::Frame* frame,
                 const Windows::Window& window) const;
  Windows::Bound bound_of(const ast::Over::Bound& written, Windows::Unit unit,
                          const Windows::Window& window) const;

  Binder& binder_;
  std::map<std::string, Definition> named_;
  Windows windows_;
  ColumnSet results_;
};

}  // namespace weft::plan
