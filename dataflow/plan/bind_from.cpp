#include <algorithm>
#include <filesystem>

#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/binder.hpp"
#include "dataflow/plan/system_tables.hpp"

namespace weft::plan {

using Kind = ast::Expr::Kind;

Database Binder::database(const ast::Name& name) const {
  const std::string& wanted = name.text.empty() ? context_.environment->database : name.text;
  if (auto found = session_.data.catalog().database(wanted)) return std::move(*found);
  if (same_name(wanted, system_database))
    throw mistake(name.at, "the database system can only be read");
  std::vector<std::string> known;
  for (const Database& other : session_.data.catalog().databases()) known.push_back(other.name);
  throw mistake(name.at, "unknown database {}", wanted).with_remedy(suggest(wanted, known));
}

std::optional<Table> Binder::table(const ast::TableName& name, bool needed) const {
  const Catalog& catalog = session_.data.catalog();
  const std::string& wanted = name.table.text;
  const std::string& within =
      name.database.text.empty() ? context_.environment->database : name.database.text;
  if (auto found = session_.transaction.table(within, wanted); found || !needed) return found;
  if (find_view(name)) throw mistake(name.table.at, "{} is a view, not a table", wanted);
  if (find_stream(name)) {
    throw mistake(name.table.at, "{} is a stream, not a table", wanted)
        .with_remedy(fmt::format("SUBSCRIBE {} shows its events as they come", wanted));
  }
  const Error unknown = mistake(name.table.at, "unknown table {}",
                                name.database.text.empty() ? wanted : within + '.' + wanted);
  std::vector<std::string> known;
  for (const auto& [visible, rows] : context_.tables) known.push_back(visible);
  for (const auto& [key, imdc] : use_.imdcs.all()) known.push_back(imdc.request.name);
  for (const auto& [key, other] : network_->streams) known.push_back(other.name);
  for (const View& other : catalog.views()) {
    if (same_name(other.database, within)) known.push_back(other.name);
  }
  for (const Table& other : session_.transaction.tables(
           database({within, name.database.text.empty() ? name.table.at : name.database.at})
               .name)) {
    known.push_back(other.name);
  }
  for (const Database& other : catalog.databases()) {
    if (const auto elsewhere = session_.transaction.table(other.name, wanted))
      throw unknown.with_remedy(fmt::format("did you mean {}?", elsewhere->full_name()));
  }
  if (wanted.find_first_of("/.") != std::string::npos)
    throw unknown.with_remedy("to read a file, put its path in single quotes");
  throw unknown.with_remedy(suggest(wanted, known));
}

const stream::Network::Stream& Binder::stream_named(const ast::Name& name) const {
  if (const auto* found = network_->find_stream(name.text)) return *found;
  if (table({{}, name}, false)) throw mistake(name.at, "{} is a table, not a stream", name.text);
  return *located(name.at, [&] { return &network_->stream(name.text); });
}

const stream::Network::Stream* Binder::find_stream(const ast::TableName& name) const {
  return name.database.text.empty() ? network_->find_stream(name.table.text) : nullptr;
}

Relation Binder::named_table(const ast::Expr& name) {
  const auto relation = [&](const NodePtr& node, const std::string& within = {}) {
    return Relation{node, Scope::of(node->columns, name.text, within)};
  };
  const ast::Name qualifier =
      name.args.empty() ? ast::Name{} : ast::Name{name.args[0].text, name.args[0].at};
  if (const auto found = context_.tables.find(fold_case(name.text));
      name.args.empty() && found != context_.tables.end()) {
    return relation(read(found->second));
  }
  if (same_name(qualifier.text, system_database)) {
    use_.reads_system_table = true;
    auto rows = system_table(name.text, session_);
    if (!rows)
      throw mistake(name.at, "unknown table system.{}", name.text)
          .with_remedy(suggest(name.text, system_table_names()));
    return relation(make_node(Values{std::move(rows->rows)}, new_columns(rows->schema)),
                    qualifier.text);
  }
  const ast::TableName wanted{qualifier, {name.text, name.at}};
  if (!table(wanted, false)) {
    if (const auto view = find_view(wanted))
      return relation(view_rows(*view, name.at), view->database);
    if (const NodePtr imdc = name.args.empty() ? imdc_named(wanted.table) : nullptr)
      return relation(imdc);
  }
  const auto stored = std::make_shared<Table>(table(wanted).value_or(Table{}));
  Scan scan{stored, session_.transaction.segments(*stored)};
  for (uint32_t i = 0; i < stored->columns.size(); ++i) scan.positions.push_back(i);
  return relation(make_node(std::move(scan), new_columns(stored->columns)), stored->database);
}

Relation Binder::from(const ast::From& from) {
  const ast::Expr& source = from.source;
  Relation relation;
  if (from.join) {
    relation = join(*from.join);
  } else if (from.function) {
    relation.node = uncorrelated(source.at, [&] { return plugin_call(from.function); });
    relation.scope = Scope::of(relation.node->columns, from.function->name.text);
  } else if (source.kind == Kind::name) {
    relation = named_table(source);
  } else {
    relation.node = source.kind == Kind::query ? query(*source.query)
                    : source.kind == Kind::call
                        ? uncorrelated(source.at, [&] { return table_function(source); })
                        : files(source);
    const std::string name = source.kind == Kind::string
                                 ? std::filesystem::path(source.text).stem().string()
                                 : source.text;
    relation.scope = Scope::of(relation.node->columns, name);
  }
  if (from.alias.empty()) return relation;
  Columns columns = relation.scope.expand({.at = source.at});
  rename(columns, from.column_aliases);
  return {relation.node, Scope::of(columns, from.alias)};
}

}  // namespace weft::plan
