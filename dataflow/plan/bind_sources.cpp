#include <algorithm>
#include <numeric>

#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/binder.hpp"
#include "dataflow/plan/scheme_binding.hpp"
#include "dataflow/plan/stored_alignment.hpp"

namespace weft::plan {
namespace {

using Kind = ast::Expr::Kind;

size_t choice(const std::string& given, const std::vector<std::string>& choices,
              std::string_view what, const Location& at) {
  const auto found = std::ranges::find_if(
      choices, [&](const std::string& choice) { return same_name(choice, given); });
  if (found == choices.end())
    throw mistake(at, "{} cannot be {}", what, given).with_remedy(suggest(given, choices));
  return found - choices.begin();
}

}  // namespace

bool Binder::is_sources_call(const ast::Expr& expr) {
  return expr.kind == Kind::call && (expr.text == "sqlds" || expr.text == "repartitionds" ||
                                     expr.text == "multitablerepartitionds");
}

bool Binder::is_definition(const ast::Expr& expr) const {
  const auto& variables = context_.environment->variables;
  if (const auto found = variables.find(fold_case(expr.text));
      expr.kind == Kind::name && found != variables.end())
    return !found->second->value;
  return expr.kind == Kind::list || expr.kind == Kind::query ||
         (expr.kind == Kind::call && expr.text.find("ds") != std::string::npos &&
          (expr.text.starts_with("sql") || expr.text.find("partition") != std::string::npos));
}

void Binder::resolve(const ast::Expr& expr, const std::function<void(const ast::Expr&)>& use) {
  if (expr.kind != Kind::name || !is_definition(expr) ||
      context_.scalars.contains(fold_case(expr.text)))
    return use(expr);
  const Variable& variable = *context_.environment->variables.at(fold_case(expr.text));
  const Within within(*this, {&variable.environment}, expr.at);
  resolve(variable.definition, use);
}

Exprs Binder::constants(const ast::Expr& list) {
  Exprs values;
  resolve(list, [&](const ast::Expr& given) {
    for (const ast::Expr& item :
         given.kind == Kind::list ? std::span(given.args) : std::span(&given, 1)) {
      values.push_back(scalar(item, "an item of this list"));
    }
  });
  return values;
}

void Binder::add_input(Alignment& alignment, const ast::Expr& query) {
  resolve(query, [&](const ast::Expr& given) {
    if (given.kind != Kind::query)
      throw mistake(given.at, "expected a query in parentheses, such as (SELECT * FROM t)");
    if (alignment.inputs.size() == limits::inputs)
      throw mistake(given.at, "the queries pass the limit of {} inputs", limits::inputs);
    const NodePtr plan = this->query(*given.query);
    if (plan->reads_group)
      throw mistake(given.at,
                    "a data source cannot read the tables or the key of an enclosing map function");
    const std::vector<const Table*> tables = tables_of(*plan);
    alignment.inputs.push_back({named(plan, NamedRows::Kind::group_input), nullptr,
                                fmt::format("input {}{}", alignment.inputs.size() + 1,
                                            tables.empty() ? "" : " (" + tables[0]->name + ")")});
  });
}

void Binder::bind_keys(Alignment& alignment, const ast::Expr& column) {
  const Exprs names = constants(column);
  if (names.size() != 1 && names.size() != alignment.inputs.size()) {
    throw mistake(column.at, "column has {} for {} queries", counted(names.size(), "name"),
                  alignment.inputs.size())
        .with_remedy("give one name, or one for each query");
  }
  Type common = types::null;
  for (size_t i = 0; i < alignment.inputs.size(); ++i) {
    Alignment::Input& input = alignment.inputs[i];
    const Expr& name = *names[i % names.size()];
    if (!name.type.is(Family::text) || name.value.is_null())
      throw mistake(column.at, "column must be a name in single quotes");
    const Scope scope = Scope::of(input.rows->columns, "");
    const Scope::Entry* entry =
        scope.find({.kind = Kind::name, .at = name.at, .text = std::string(name.value.text())});
    if (!entry) {
      throw mistake(name.at, "{} has no column {}", input.name, name.value.text())
          .with_remedy(suggest(name.value.text(), scope.names()));
    }
    input.key = column_ref(entry->column);
    const Type type = entry->column.type;
    const auto wider = exact_common_type(common, type);
    if (!wider) {
      throw mistake(
          name.at,
          "the key column {} is {} in {} and {} before it, and they have no exact common type",
          entry->column.name, type.name(), input.name, common.name())
          .with_remedy("convert one of them with CAST in its query");
    }
    common = *wider;
  }
  for (Alignment::Input& input : alignment.inputs)
    input.key = convert(input.key, common, column.at);
  alignment.key_types = {common};
}

Level Binder::requested_level(const ast::Expr& type, const ast::Expr* scheme) {
  const bool is_word =
      type.kind == Kind::name && !context_.environment->variables.contains(fold_case(type.text));
  const std::string name =
      is_word ? type.text : std::string(setting(type, types::string, "partitionType").text());
  const size_t kind = choice(name, {"VALUE", "RANGE", "HASH"}, "partitionType", type.at);
  if (!scheme && kind == 0) return {};
  if (!scheme)
    throw mistake(type.at, "{} needs a partitionScheme: {}", name,
                  kind == 1 ? "a list of bounds" : "a count of buckets");
  const Exprs values = constants(*scheme);
  return located(scheme->at, [&] {
    if (kind == 1) return listed_level(Level::Kind::range, values);
    if (kind == 2 && values.size() != 1)
      throw Error(ErrorKind::usage, "for HASH, partitionScheme is one count of buckets");
    if (kind == 2) return hash_level(values[0]->value);
    std::vector<int32_t> entries(values.size());
    std::iota(entries.begin(), entries.end(), 0);
    return listed_level(Level::Kind::list, values, std::move(entries));
  });
}

std::shared_ptr<Alignment> Binder::alignment(const ast::Expr& sources) {
  const auto result = std::make_shared<Alignment>();
  resolve(sources, [&](const ast::Expr& call) {
    if (!is_sources_call(call)) {
      std::vector<std::string> known{"sqlDS", "repartitionDS", "multiTableRepartitionDS"};
      for (const auto& [key, variable] : context_.environment->variables)
        known.insert(known.begin(), variable->name);
      const bool is_named = call.kind == Kind::name || call.kind == Kind::call;
      throw mistake(call.at, "{} is not a data source", is_named ? call.text : "this")
          .with_remedy(is_named ? suggest(call.text, known)
                                : "make one with sqlDS, repartitionDS or multiTableRepartitionDS");
    }
    result->at = call.at;
    const bool multiple = call.text == "multitablerepartitionds";
    std::vector<std::string> parameters{multiple ? "queries" : "query",
                                        "column",
                                        "partitionType",
                                        "partitionScheme",
                                        "local",
                                        "unmatched"};
    std::vector<const ast::Expr*> given =
        call.text == "sqlds"
            ? match_arguments(call, "sqlDS", {"query"}, 1)
            : match_arguments(call, multiple ? "multiTableRepartitionDS" : "repartitionDS",
                              parameters, multiple ? 1 : 2);
    given.resize(parameters.size());
    std::ranges::replace_if(
        std::span(given).subspan(1),
        [](const ast::Expr* arg) { return arg && arg->kind == Kind::null; }, nullptr);
    const auto [queries, column, type, scheme, local, unmatched] =
        std::tie(given[0], given[1], given[2], given[3], given[4], given[5]);

    resolve(*queries, [&](const ast::Expr& written) {
      const bool is_list = multiple && written.kind == Kind::list;
      for (const ast::Expr& query : is_list ? std::span(written.args) : std::span(&written, 1))
        add_input(*result, query);
    });
    if (result->inputs.empty()) throw mistake(queries->at, "the list of queries is empty");
    const bool stays_local = !local || setting(*local, types::boolean, "local").integer() != 0;
    result->local = column && stays_local;
    if (unmatched) {
      const std::string policy(setting(*unmatched, types::string, "unmatched").text());
      result->unmatched = static_cast<wire::Unmatched>(
          choice(policy, {"fail", "drop", "group"}, "unmatched", unmatched->at));
    }
    if (!column && call.text != "sqlds" && result->inputs.size() == 1) {
      throw mistake(call.at, "a single query needs a column to repartition by")
          .with_remedy("to keep the table's own partitions, use sqlDS");
    }
    if (!column && (type || scheme))
      throw mistake(call.at, "partitionType and partitionScheme need a column");
    if (scheme && !type)
      throw mistake(scheme->at, "partitionScheme needs a partitionType: VALUE, RANGE or HASH");
    if (!column) return follow_storage(*result);
    bind_keys(*result, *column);
    located((scheme ? scheme : column)->at, [&, type = type, scheme = scheme] {
      if (!type) keep_stored_level(*result);
      result->scheme = {level_for_keys(type ? requested_level(*type, scheme) : result->scheme[0],
                                       result->key_types[0])};
    });
  });
  return result;
}

NodePtr Binder::list_sources(const ast::Expr& sources) {
  const std::shared_ptr<Alignment> aligned = alignment(sources);
  Buffer<int32_t> inputs(aligned->inputs.size());
  std::iota(inputs.begin(), inputs.end(), 0);
  const Column input = new_column(types::int32, "input");
  const NodePtr each = make_node(
      Values{{{vector_of(types::int32, std::move(inputs))}, aligned->inputs.size()}}, {input});
  ExprPtr key = visible_key(*aligned, 0);
  for (uint32_t level = 1; level < aligned->scheme.size(); ++level) {
    const auto text = [&](const ExprPtr& part) {
      return call("coalesce", {convert(part, types::string, {}), constant(text_constant("NULL"))},
                  {});
    };
    key = call("concat",
               {text(key), constant(text_constant("/")), text(visible_key(*aligned, level))}, {});
  }
  const NodePtr rows =
      project(each, {group_index(), key, column_ref(input)}, {"part", "key", "input"});
  return make_node(Map{aligned}, rows->columns, {rows});
}

}  // namespace weft::plan
