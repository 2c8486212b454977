#include "codecs/errors.hpp"
#include "codecs/hash.hpp"
#include "dataflow/plan/binder.hpp"
#include "dataflow/plan/signature.hpp"

namespace weft::plan {

// Each state is an IMDC of the statement. Binding takes the loop as far as the states that exist,
// and then asks for the next one to be filled, after which the statement is bound again.
NodePtr Binder::iterate(const ast::Expr& call) {
  const auto given = match_arguments(
      call, "imr", {"ds", "initValue", "mapFunc", "reduceFunc", "finalFunc", "terminateFunc"}, 6);
  const ast::Expr& terminate = *given[5];
  const bool counts_rounds =
      (terminate.kind != ast::Expr::Kind::name && terminate.kind != ast::Expr::Kind::call) ||
      (terminate.kind == ast::Expr::Kind::name ? names_a_constant(terminate, false)
                                               : terminate.text.front() < 'a');
  const Int128 rounds =
      counts_rounds ? setting(terminate, types::int64, "the count of rounds").integer() : 0;
  if (rounds < 0) throw mistake(terminate.at, "the count of rounds cannot be negative");

  // One call in a function is another loop for each set of the function's arguments.
  auto identity = static_cast<uint64_t>(reinterpret_cast<uintptr_t>(&call));
  for (const auto& [name, value] : context_.scalars) identity = hash_word(identity) + value->hash;
  for (const auto& [name, rows] : context_.tables)
    identity = hash_word(identity) + (rows->plan ? signature_of(*rows->plan, use_.chance) : 0);
  const std::string prefix = fmt::format("imr {:x} ", identity);
  ImdcUse::Loop& loop = use_.loops[prefix];
  const auto name_of = [&](std::string_view what, size_t round) {
    return fmt::format("{}{} {}", prefix, what, round);
  };
  const auto held = [&](const std::string& name) {
    const Imdc* known = use_.imdcs.find(name);
    return known && known->is_whole(use_.live_nodes) ? known : nullptr;
  };
  const auto remove_round = [&](size_t round) {
    for (const char* what : {"state", "answer", "goes on", "ends"})
      use_.imdcs.remove(name_of(what, round));
  };
  const auto need = [&](const std::string& name, const auto& bind) -> const Imdc& {
    if (const Imdc* known = held(name)) return *known;
    use_.imdcs.remove(name);
    throw StepNeeded{
        cached(bind(), {.name = name, .scope = ImdcRequest::Scope::statement, .at = call.at})};
  };
  const auto initial = [&] {
    NodePtr rows;
    resolve(*given[1],
            [&](const ast::Expr& value) { rows = table_argument(value, "imr", "initValue"); });
    return rows;
  };
  const auto next_state = [&](const NamedRowsPtr& state) {
    const std::shared_ptr<Alignment> aligned = alignment(*given[0]);
    aligned->cache_prefix = prefix + "input ";
    const NodePtr reduced = mapped_and_reduced(aligned, *given[2], given[3], true, state);
    return inline_function(apply_function(*given[4], false), std::array{state, named(reduced)},
                           "final");
  };
  if (use_.is_dry) return next_state(named(initial()));

  if (loop.round != 0 && !held(name_of("state", loop.round))) {
    // It was lost with a worker, and the states that led to it are gone.
    remove_round(loop.round);
    remove_round(loop.round + 1);
    loop = {};
  }
  if (counts_rounds) loop.rounds = static_cast<size_t>(rounds);
  for (;;) {
    const Imdc& state = need(name_of("state", loop.round), initial);
    if (loop.finished || (counts_rounds && loop.round == rounds)) return snapshot_of(state);
    const auto table_of = [&](const Imdc& imdc) { return named(snapshot_of(imdc)); };
    const Imdc& next =
        need(name_of("state", loop.round + 1), [&] { return next_state(table_of(state)); });
    if (!counts_rounds) {
      const Imdc& answer = need(name_of("answer", loop.round), [&] {
        return inline_function(apply_function(terminate, false),
                               std::array{table_of(state), table_of(next)}, "terminate");
      });
      if (answer.schema.size() != 1 || answer.schema[0].type != types::boolean ||
          answer.totals().rows != 1) {
        throw mistake(terminate.at, "the terminate function must give one row of one BOOL");
      }
      const auto chosen = [&](std::string_view what, const auto& test) {
        return need(name_of(what, loop.round),
                    [&] {
                      const NodePtr rows = snapshot_of(answer);
                      return filtered(rows, {test(column_ref(rows->columns[0]))});
                    })
                   .totals()
                   .rows != 0;
      };
      const bool stops =
          !chosen("goes on", [&](const ExprPtr& done) { return plan::call("not", {done}, {}); });
      if (stops && !chosen("ends", std::identity{}))
        throw mistake(terminate.at, "the terminate function gave NULL");
      loop.finished = stops;  // Only now, since any step above may start the binding again.
    }
    remove_round(loop.round);
    ++loop.round;
  }
}

}  // namespace weft::plan
