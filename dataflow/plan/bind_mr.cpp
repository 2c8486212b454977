#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/bind_files.hpp"
#include "dataflow/plan/bind_inspection.hpp"
#include "dataflow/plan/bind_plugin.hpp"

namespace weft::plan {
namespace {

using Kind = ast::Expr::Kind;

bool is_absent(const ast::Expr* argument) { return !argument || argument->kind == Kind::null; }

/// For each of `wanted`, the column of `given` with its name. Those that no name matches go by
/// position.
Columns matched(const Schema& wanted, const Columns& given, const Location& at) {
  const Schema names = schema_of(given);
  Columns columns;
  ColumnSet used;
  for (size_t i = 0; i < wanted.size(); ++i) {
    columns.push_back(given[same_name(wanted[i].name, given[i].name)
                                ? i
                                : find_field(names, wanted[i].name).value_or(i)]);
    if (used.insert(columns.back().id).second) continue;
    throw mistake(
        at, "the columns of the reduce function do not match those of the map function, at {}",
        wanted[i].name)
        .with_remedy("give them the same names");
  }
  return columns;
}

Exprs visible_keys(const Alignment* alignment) {
  Exprs keys;
  for (uint32_t level = 0; alignment && level < alignment->scheme.size(); ++level)
    keys.push_back(visible_key(*alignment, level));
  return keys;
}

}  // namespace

std::vector<std::string> Binder::table_function_names() {
  std::vector<std::string> names = file_function_names();
  names.insert(names.begin(), {"mr", "imr", "sources", "range", "generate_series"});
  return names;
}

NodePtr Binder::table_function(const ast::Expr& call) {
  if (NodePtr rows = bind_inspection(call, *this, session_)) return rows;
  if (call.text == "mr") return map_reduce(call);
  if (call.text == "range" || call.text == "generate_series") return series(call);
  if (call.text == "imr") return iterate(call);
  if (std::ranges::count(file_function_names(), call.text) != 0) return files(call);
  if (call.text == "sources") return list_sources(*match_arguments(call, "sources", {"ds"}, 1)[0]);
  if (is_sources_call(call))
    throw mistake(call.at, "a data source is not a table")
        .with_remedy("pass it to mr or to sources");
  const Applied applied = apply_function(call, true);
  return inline_function(applied, applied.tables, "", context_.mapped);
}

const TableFunction& Binder::find_function(const ast::Name& name, bool in_from) const {
  if (const auto found = session_.functions.find(fold_case(name.text));
      found != session_.functions.end()) {
    if (!found->second.library || !found->second.file.empty())
      forbid_in_view(name.at, "the function " + name.text);
    return found->second;
  }
  if (same_name(name.text, "unionAll"))
    throw mistake(name.at, "unionAll can only be the reduce function");
  std::vector<std::string> known =
      in_from ? table_function_names() : std::vector<std::string>{"unionAll"};
  for (const auto& [key, function] : session_.functions)
    known.insert(function.sql ? known.begin() : known.end(), function.name);
  std::string remedy = suggest(name.text, known);
  if (!remedy.ends_with('?')) remedy += "; LOAD and CREATE FUNCTION add others, for one session";
  throw mistake(name.at, "unknown function {}", name.text).with_remedy(remedy);
}

NodePtr Binder::plugin_call(const std::shared_ptr<const ast::FunctionCall>& written) {
  const ast::FunctionCall& call = *written;
  const TableFunction& function = find_function(call.name, true);
  if (!function.library)
    throw mistake(call.name.at,
                  "{0} is not a plugin function, so it takes arguments, as in {0}(t), and not ON",
                  function.name);
  PluginCall bound{*function.library, call.name, {}, call.clauses, visible_keys(context_.mapped)};
  const ast::Select all{.at = call.name.at,
                        .items = {{{.kind = Kind::star}}},
                        .from = ast::From{.function = written}};
  bound.definition = definition_of(
      std::make_shared<ast::Query>(ast::Query{call.name.at, {}, {{call.name.at, all}}}), true);
  for (const ast::FunctionCall::Input& input : call.inputs) {
    Relation rows = from(input.table);
    std::string name = rows.scope.entries.front().table;
    if (name.empty()) name = std::to_string(bound.inputs.size() + 1);
    bound.inputs.push_back({std::move(rows), &input, std::move(name)});
  }
  return bind_plugin_call(*this, std::move(bound));
}

NodePtr Binder::call_native(const Applied& applied, std::span<const NamedRowsPtr> tables,
                            std::string_view role, const Alignment* mapped) {
  const TableFunction& function = applied.function;
  std::vector<NodePtr> inputs;
  for (const NamedRowsPtr& table : tables) inputs.push_back(read(table));
  if (function.lambda) return bind_lambda_call(*this, *function.lambda, std::move(inputs));
  // A function of one input reduces two tables by reading them end to end.
  if (role == "reduce" &&
      (function.library->function(function.name).methods & WEFT_ON_MULTIPLE_INPUTS) == 0) {
    inputs = {make_node(UnionAll{{inputs[0]->columns, inputs[1]->columns}},
                        new_columns(schema_of(inputs[0]->columns)), inputs)};
  }
  PluginCall call{
      *function.library, {function.name, applied.at}, {}, applied.clauses, visible_keys(mapped)};
  for (const NodePtr& input : inputs)
    call.inputs.push_back(
        {{input, Scope::of(input->columns, "")}, nullptr, std::to_string(call.inputs.size() + 1)});
  call.inputs.back().is_state = mapped && tables.size() > mapped->inputs.size();
  return bind_plugin_call(*this, std::move(call));
}

NodePtr Binder::table_argument(const ast::Expr& argument, std::string_view function,
                               std::string_view parameter) {
  if (argument.kind != Kind::name && argument.kind != Kind::query && argument.kind != Kind::call &&
      argument.kind != Kind::string) {
    throw mistake(argument.at, "{} needs a table or a query for {}", function, parameter);
  }
  return from({argument}).node;
}

Binder::Applied Binder::apply_function(const ast::Expr& use, bool takes_tables) {
  if (use.kind != Kind::call && (use.kind != Kind::name || !use.args.empty()))
    throw mistake(use.at, "expected the name of a function");
  Applied applied{.function = find_function({use.text, use.at}, takes_tables),
                  .clauses = use.args,
                  .at = use.at};
  const std::string& name = applied.function.name;
  if (!applied.function.sql && takes_tables)
    throw mistake(use.at, "{0} takes its inputs with ON, as in {0}(ON t)", name);
  if (!applied.function.sql) return applied;
  std::vector<const ast::CreateFunction::Parameter*> parameters;
  std::vector<std::string> names;
  for (const auto& parameter : applied.function.sql->parameters) {
    if (!parameter.type && !takes_tables) continue;
    parameters.push_back(&parameter);
    names.push_back(parameter.name.text);
  }
  const std::vector<const ast::Expr*> given = match_arguments(use, name, names, 0);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto& [parameter, type, default_value] = *parameters[i];
    const ast::Expr* argument = given[i] ? given[i] : default_value ? &*default_value : nullptr;
    if (!argument) throw mistake(use.at, "{} needs a value for {}", name, parameter.text);
    if (type) {
      // A function called in FROM runs in its caller's group, so it may be given that group's key.
      const ExprPtr value = expression(*argument, {"an argument"});
      applied.scalars[fold_case(parameter.text)] =
          takes_tables && value->reads_group ? store(value, {parameter.text, *type}, argument->at)
                                             : scalar_argument(*argument, {parameter.text, *type});
    } else {
      applied.tables.push_back(named(table_argument(*argument, name, parameter.text)));
    }
  }
  return applied;
}

NodePtr Binder::inline_function(const Applied& applied, std::span<const NamedRowsPtr> tables,
                                std::string_view role, const Alignment* mapped) {
  if (!applied.function.sql) return call_native(applied, tables, role, mapped);
  const ast::CreateFunction& function = *applied.function.sql;
  const auto wanted = static_cast<size_t>(std::ranges::count_if(
      function.parameters, [](const auto& parameter) { return !parameter.type; }));
  if (wanted != tables.size()) {
    throw mistake(applied.at, "{} takes {}, but as the {} function it gets {}", function.name.text,
                  counted(wanted, "table"), role, tables.size());
  }
  Context context{&session_.environment, {}, applied.scalars, mapped};
  auto table = tables.begin();
  for (const auto& parameter : function.parameters) {
    if (!parameter.type) context.tables[fold_case(parameter.name.text)] = *table++;
  }
  const Within within(*this, std::move(context), applied.at);
  return query(*function.body);
}

NodePtr Binder::mapped_and_reduced(const std::shared_ptr<Alignment>& aligned,
                                   const ast::Expr& map_function, const ast::Expr* reduce,
                                   bool parallel, const NamedRowsPtr& state) {
  std::vector<NamedRowsPtr> inputs;
  for (const Alignment::Input& input : aligned->inputs) inputs.push_back(input.rows);
  if (state) inputs.push_back(state);
  const NodePtr mapped =
      inline_function(apply_function(map_function, false), inputs, "map", aligned.get());
  const Map map{aligned, parallel};
  const bool unites =
      is_absent(reduce) || (reduce->args.empty() && same_name(reduce->text, "unionAll"));
  return unites ? make_node(map, mapped->columns, {mapped})
                : fold(map, mapped, apply_function(*reduce, false));
}

NodePtr Binder::map_reduce(const ast::Expr& call) {
  const auto given =
      match_arguments(call, "mr", {"ds", "mapFunc", "reduceFunc", "finalFunc", "parallel"}, 2);
  const bool parallel =
      is_absent(given[4]) || setting(*given[4], types::boolean, "parallel").integer() != 0;
  NodePtr reduced =
      mapped_and_reduced(alignment(*given[0]), *given[1], given[2], parallel, nullptr);
  if (is_absent(given[3])) return reduced;
  return inline_function(apply_function(*given[3], false), std::array{named(reduced)}, "final");
}

// Reduce reads its own results, so its tables take types that hold both those and the maps'.
NodePtr Binder::fold(const Map& map, const NodePtr& mapped, const Applied& reduce) {
  const std::string& name = reduce.function.name;
  Schema schema = schema_of(mapped->columns);
  const auto conformed = [&](const NodePtr& rows, const Columns& columns) {
    Exprs values;
    for (size_t i = 0; i < schema.size(); ++i)
      values.push_back(convert(column_ref(columns[i]), schema[i].type, reduce.at));
    return project(rows, std::move(values), field_names(schema));
  };
  // Types only widen, so this ends.
  for (;;) {
    const auto side = [&](NamedRows::Kind kind) {
      return std::make_shared<NamedRows>(
          NamedRows{kind, nullptr, new_columns(schema), named_count_++});
    };
    const NodePtr reduced = inline_function(
        reduce, std::array{side(NamedRows::Kind::fold_left), side(NamedRows::Kind::fold_right)},
        "reduce");
    if (reduced->columns.size() != schema.size()) {
      throw mistake(reduce.at, "the reduce function {} gives {}, but the map function gives {}",
                    name, counted(reduced->columns.size(), "column"), schema.size())
          .with_remedy("its result is its next input, so it must have the same columns");
    }
    const Columns results = matched(schema, reduced->columns, reduce.at);
    const Schema before = schema;
    for (size_t i = 0; i < schema.size(); ++i) {
      const auto common = common_type(schema[i].type, results[i].type);
      if (!common) {
        throw mistake(
            reduce.at,
            "the reduce function {} gives column {} the type {}, but the map function gives it {}",
            name, schema[i].name, results[i].type.name(), schema[i].type.name());
      }
      schema[i].type = *common;
    }
    if (schema != before) continue;
    const NodePtr each = conformed(mapped, mapped->columns);
    return make_node(Fold{}, new_columns(schema),
                     {make_node(map, each->columns, {each}), conformed(reduced, results)});
  }
}

}  // namespace weft::plan
