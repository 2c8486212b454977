#include "dataflow/plan/expression_writer.hpp"

#include "codecs/batch_bytes.hpp"
#include "codecs/errors.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/exec/evaluator.hpp"

namespace weft::plan {
namespace {

/// Lists distinct terms, each after its arguments.
class Flattener {
 public:
  struct Term {
    const Expr* expr;
    std::vector<uint32_t> arguments;
  };

  uint32_t add(const Expr& expr) {
    for (auto [known, end] = by_hash_.equal_range(expr.hash); known != end; ++known) {
      if (same(*terms[known->second].expr, expr)) return known->second;
    }
    Term term{&expr};
    for (const ExprPtr& arg : expr.args) term.arguments.push_back(add(*arg));
    terms.push_back(std::move(term));
    return by_hash_.emplace(expr.hash, terms.size() - 1)->second;
  }

  std::vector<Term> terms;

 private:
  std::unordered_multimap<uint64_t, uint32_t> by_hash_;
};

}  // namespace

void write_expressions(wire::Expressions::Builder out, const Exprs& exprs,
                       const Positions& positions) {
  Flattener flat;
  std::vector<uint32_t> results;
  for (const ExprPtr& expr : exprs) results.push_back(flat.add(*expr));
  out.setResults(as_list(results));
  write_list(out.initTerms(flat.terms.size()), flat.terms,
             [&](wire::Expressions::Term::Builder to, const Flattener::Term& term) {
               const Expr& expr = *term.expr;
               write_type(to.initType(), expr.type);
               switch (expr.kind) {
                 case Expr::Kind::column: return to.setColumn(positions.at(expr.index));
                 case Expr::Kind::constant:
                   return to.setConstant(as_data(encode_vector(expr.value)));
                 case Expr::Kind::list: return to.setList(as_data(encode_vector(expr.value)));
                 case Expr::Kind::group_key: return to.setGroupKey(expr.index);
                 case Expr::Kind::group_index: return to.setGroupIndex();
                 case Expr::Kind::call: break;
               }
               auto call = to.initCall();
               call.setFunction(as_text(expr.name));
               call.setArguments(as_list(term.arguments));
               write_location(call.initLocation(), expr.at);
             });
}

Vector evaluate(const ExprPtr& expr, const Batch& batch, const Positions& positions) {
  const auto program = Message<wire::Expressions>::build(
      [&](wire::Expressions::Builder out) { write_expressions(out, {expr}, positions); });
  return Evaluator(*program).evaluate(batch, {}).front();
}

Vector constant_value(const ExprPtr& expr, std::string_view what, const Location& at) {
  if (expr->is_constant()) return expr->value;
  ColumnSet columns;
  collect_columns(*expr, columns);
  if (!columns.empty() || expr->reads_group) throw mistake(at, "{} must be a constant", what);
  return evaluate(expr, {{}, 1}, {}).repeat(0, 1);
}

}  // namespace weft::plan
