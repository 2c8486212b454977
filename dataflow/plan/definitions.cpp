#include "dataflow/plan/definitions.hpp"

#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/scheme_binding.hpp"
#include "dataflow/plan/stager.hpp"
#include "dataflow/plan/system_tables.hpp"
#include "dataflow/plan/table_definitions.hpp"

namespace weft::plan {
namespace {

using Kind = ast::Expr::Kind;

Level bind_level(const ast::Expr& written, Binder& binder) {
  const std::string kind = fold_case(written.text);
  Exprs values;
  std::vector<int32_t> entries;
  for (int32_t entry = 0; const ast::Expr& arg : written.args) {
    for (const ast::Expr& item :
         kind == "list" && arg.kind == Kind::list ? std::span(arg.args) : std::span(&arg, 1)) {
      values.push_back(binder.scalar(item, "a value of a scheme"));
      entries.push_back(entry);
    }
    ++entry;
  }
  if (kind == "hash" && values.size() != 1)
    throw Error(ErrorKind::usage, "HASH takes one count of buckets, as in HASH(16)");
  if (kind == "hash") return hash_level(values[0]->value);
  if (kind == "value" && values.empty()) return {};
  if (kind != "value" && kind != "range" && kind != "list") {
    throw error(ErrorKind::usage, "unknown kind of partitioning {}", written.text)
        .with_remedy(suggest(kind, std::vector<std::string>{"VALUE", "RANGE", "LIST", "HASH"}));
  }
  Level level =
      kind == "list"
          ? listed_level(Level::Kind::list, values, std::move(entries))
          : listed_level(kind == "range" ? Level::Kind::range : Level::Kind::value, values);
  // Text may yet stand for numbers, which order differently, so it can only fail here as both.
  try {
    level_for_keys(level, level.values.type);
  } catch (const Error&) {
    if (!level.values.type.is(Family::text) || !number_literal(level.values.text(0))) throw;
  }
  return level;
}

void drop_imdc(const ast::Drop& statement, SessionState& session) {
  const ast::Name& name = statement.name.table;
  const Imdc* imdc = session.imdcs.find(name.text);
  if (!imdc && !statement.if_present) {
    std::vector<std::string> known;
    for (const auto& [key, other] : session.imdcs.all()) known.push_back(other.request.name);
    throw mistake(name.at, "unknown IMDC {}", name.text).with_remedy(suggest(name.text, known));
  }
  if (imdc && imdc->request.scope == ImdcRequest::Scope::persistent) {
    forbid_in_transaction(session, "dropping a persistent IMDC");
    const auto transaction = session.data.catalog().write();
    session.data.catalog().remove_imdc(name.text);
    transaction.commit();
  }
  session.imdcs.remove(name.text);
}

void drop_database(const ast::Drop& statement, SessionState& session, const Binder& binder) {
  forbid_in_transaction(session, "DROP DATABASE");
  const ast::Name& name = statement.name.table;
  Catalog& catalog = session.data.catalog();
  const auto transaction = catalog.write();
  if (statement.if_present && !catalog.database(name.text)) return;
  const Database database = binder.database(name);
  if (database.name == default_database)
    throw mistake(name.at, "the database main cannot be dropped");
  for (const Table& table : catalog.tables(database.name)) {
    check_unused(table, name.at, binder);
    catalog.remove_table(table);
  }
  catalog.remove_database(database.name);
  transaction.commit();
  if (same_name(session.environment.database, database.name))
    session.environment.database = default_database;
}

bool is_built_in(const std::string& folded_name) {
  return std::ranges::count(Binder::table_function_names(), folded_name) != 0 ||
         folded_name == "unionall" ||
         Binder::is_sources_call({.kind = Kind::call, .text = folded_name});
}

}  // namespace

void forbid_in_transaction(const SessionState& session, std::string_view what) {
  if (!session.transaction.is_open()) return;
  throw error(ErrorKind::usage, "{} is not supported in a transaction", what)
      .with_remedy("put it before BEGIN or after COMMIT");
}

Schema defined_columns(std::span<const ast::CreateTable::Column> columns, std::string_view kind) {
  Schema schema;
  std::unordered_set<std::string> taken;
  for (const auto& [name, type] : columns) {
    if (schema.size() == limits::columns)
      throw mistake(name.at, "the {} passes the limit of {} columns", kind, limits::columns);
    if (!taken.insert(fold_case(name.text)).second)
      throw mistake(name.at, "the column {} is named twice", name.text);
    if (type.is(Family::nested) && kind != "view") {
      throw mistake(name.at, "a {} cannot hold the column {}, which is {}", kind, name.text,
                    type.name())
          .with_remedy("CAST it to STRING, leave it out, or COPY the rows TO a file");
    }
    schema.push_back({name.text, type});
  }
  return schema;
}

std::vector<uint32_t> column_positions(const Schema& columns, std::string_view owner,
                                       std::span<const ast::Name> names) {
  std::vector<uint32_t> positions;
  for (const ast::Name& name : names) {
    const auto position = find_field(columns, name.text);
    if (!position) {
      throw mistake(name.at, "{} has no column {}", owner, name.text)
          .with_remedy(suggest(name.text, field_names(columns)));
    }
    if (std::ranges::count(positions, *position) != 0)
      throw mistake(name.at, "the column {} is named twice", name.text);
    positions.push_back(*position);
  }
  return positions;
}

void define(const ast::CreateDatabase& statement, SessionState& session, Binder& binder) {
  forbid_in_transaction(session, "CREATE DATABASE");
  if (statement.levels.size() > limits::scheme_levels) {
    throw mistake(statement.levels.back().at, "a scheme has a limit of three levels");
  }
  Database database{statement.name.text};
  for (const ast::Expr& level : statement.levels)
    database.scheme.push_back(located(level.at, [&] { return bind_level(level, binder); }));
  Catalog& catalog = session.data.catalog();
  const auto transaction = catalog.write();
  if (catalog.database(database.name) || same_name(database.name, system_database)) {
    if (statement.if_absent) return;
    throw mistake(statement.name.at, "the database {} already exists", database.name);
  }
  catalog.add_database(database);
  transaction.commit();
}

void define(const ast::CreateFunction& statement, SessionState& session, Binder& binder) {
  const std::string key = fold_case(statement.name.text);
  if (is_built_in(key))
    throw mistake(statement.name.at, "{} is a built-in function", statement.name.text);
  if (const auto known = session.functions.find(key);
      known != session.functions.end() && !(statement.replaces && known->second.sql)) {
    throw mistake(statement.name.at, "the function {} already exists", statement.name.text)
        .with_remedy(known->second.sql
                         ? "use CREATE OR REPLACE FUNCTION"
                         : "it is a bundled or a plugin function, so choose another name");
  }
  std::unordered_set<std::string> taken;
  size_t tables = 0;
  for (const auto& [name, type, default_value] : statement.parameters) {
    if (!taken.insert(fold_case(name.text)).second)
      throw mistake(name.at, "the parameter {} is named twice", name.text);
    if (!type && ++tables > limits::inputs)
      throw mistake(name.at, "the function passes the limit of {} inputs", limits::inputs);
    if (type && default_value) binder.scalar_argument(*default_value, {name.text, *type});
  }
  session.functions[key] = {statement.name.text, std::make_shared<ast::CreateFunction>(statement)};
}

void define(const ast::Load& statement, SessionState& session, Binder& binder) {
  const std::filesystem::path path =
      binder.setting(statement.path, types::string, "the path").text();
  PluginLibrary library = located(statement.path.at, [&] {
    PluginLibrary read = PluginLibrary::read(session.paths.admit(path));
    read.set_functions(session.plugin_host->list(read, binder.cancellation()));
    return read;
  });
  // Not the file's own target, since a new build may be behind the same link.
  const std::filesystem::path file =
      std::filesystem::canonical(std::filesystem::absolute(path).parent_path()) / path.filename();
  for (const PluginFunction& function : library.functions) {
    const auto known = session.functions.find(fold_case(function.name));
    if (!is_built_in(fold_case(function.name)) &&
        (known == session.functions.end() || known->second.file == file))
      continue;
    const bool is_loaded = known != session.functions.end() && !known->second.file.empty();
    throw mistake(statement.path.at,
                  "cannot load the plugin {}: the function name {} is a duplicate of one that "
                  "already exists{}",
                  library.name, function.name,
                  is_loaded ? " in " + known->second.library->name : "");
  }
  std::erase_if(session.functions, [&](const auto& entry) { return entry.second.file == file; });
  session.add_plugin(std::move(library), file);
}

void define(const ast::Drop& statement, SessionState& session, Binder& binder) {
  const ast::Name& name = statement.name.table;
  if (statement.kind == ast::Drop::Kind::function) {
    const auto known = session.functions.find(fold_case(name.text));
    if (known != session.functions.end() && !known->second.sql)
      throw mistake(name.at, "only a function that CREATE FUNCTION made can be dropped");
    if (session.functions.erase(fold_case(name.text)) != 0 || statement.if_present) return;
    throw mistake(name.at, "unknown function {}", name.text);
  }
  if (statement.kind == ast::Drop::Kind::imdc) return drop_imdc(statement, session);
  if (statement.kind == ast::Drop::Kind::view) return drop_view(statement, session, binder);
  if (statement.kind == ast::Drop::Kind::database) return drop_database(statement, session, binder);
  session.transaction.define([&] {
    const std::optional<Table> table = binder.table(statement.name, !statement.if_present);
    if (!table) return;
    check_unused(*table, name.at, binder);
    session.transaction.drop(*table);
  });
}

void define(const ast::Use& statement, SessionState& session, Binder& binder) {
  session.environment.database = binder.database(statement.database).name;
}

void define(const ast::Let& statement, SessionState& session, Binder& binder) {
  Variable variable{statement.name.text};
  if (statement.value.kind == Kind::call &&
      std::ranges::count(Binder::table_function_names(), statement.value.text) != 0) {
    throw mistake(statement.value.at, "{} gives a table, which LET does not hold",
                  statement.value.text)
        .with_remedy("use it in FROM, or name it with WITH");
  }
  if (binder.is_definition(statement.value)) {
    const auto transaction = session.data.catalog().read();
    const bool makes_sources = statement.value.kind == Kind::call;
    if (makes_sources)
      Stager::query(binder.list_sources(statement.value), binder.imdc_use());  // Only to check it.
    if (statement.value.kind == Kind::query) binder.query(*statement.value.query);
    variable.definition = statement.value;
    variable.environment = session.environment;
  } else {
    variable.value = binder.scalar(statement.value, "the value of LET");
  }
  session.environment.variables[fold_case(statement.name.text)] =
      std::make_shared<Variable>(std::move(variable));
}

}  // namespace weft::plan
