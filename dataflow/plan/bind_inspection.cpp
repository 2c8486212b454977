#include "dataflow/plan/bind_inspection.hpp"

#include <algorithm>

#include "dataflow/plan/system_rows.hpp"

namespace weft::plan {
namespace {

/// Nothing is filled or counted as read, as it would be for the rows themselves.
Schema columns_given_by(const ast::Expr& subject, Binder& binder) {
  ImdcUse& use = binder.imdc_use();
  const auto restores =
      kj::defer([&use, was_dry = std::exchange(use.is_dry, true), hits = use.hits] {
        use.is_dry = was_dry;
        use.hits = hits;
      });
  return schema_of(binder.from({subject}).node->columns);
}

SystemTable columns_of(const ast::Expr& subject, Binder& binder) {
  const stream::Network::Stream* stream = nullptr;
  std::optional<Table> stored;
  if (subject.kind == ast::Expr::Kind::name) {
    const ast::TableName name{{subject.args.empty() ? "" : subject.args[0].text, subject.at},
                              {subject.text, subject.at}};
    stored = binder.table(name, false);
    if (!stored && !binder.find_view(name)) stream = binder.find_stream(name);
  }
  const Schema columns = stream ? stream->columns : columns_given_by(subject, binder);
  SystemRows rows(
      {{"column_name", types::string}, {"column_type", types::string}, {"key", types::string}});
  for (uint32_t i = 0; i < columns.size(); ++i)
    rows.add(columns[i].name, columns[i].type.name(), stored ? key_roles(*stored, i) : "");
  return rows.finish();
}

/// Its tables and views, by name, each with which it is.
std::map<std::string, std::string_view> contents_of(const std::string& database,
                                                    SessionState& session) {
  std::map<std::string, std::string_view> found;
  for (const Table& table : session.transaction.tables(database)) found[table.name] = "table";
  for (const View& view : session.data.catalog().views()) {
    if (same_name(view.database, database)) found[view.name] = "view";
  }
  return found;
}

SystemTable tables_of(const ast::Expr& database, const Binder& binder, SessionState& session) {
  SystemRows rows({{"name", types::string}});
  if (same_name(database.text, system_database)) {
    std::vector<std::string> names = system_table_names();
    std::ranges::sort(names);
    for (const std::string& name : names) rows.add(name);
  } else {
    for (const auto& [name, kind] :
         contents_of(binder.database({database.text, database.at}).name, session))
      rows.add(name);
  }
  return rows.finish();
}

SystemTable all_tables(SessionState& session) {
  SystemRows rows({{"database", types::string}, {"name", types::string}, {"kind", types::string}});
  for (const Database& database : session.data.catalog().databases()) {
    for (const auto& [name, kind] : contents_of(database.name, session))
      rows.add(database.name, name, kind);
  }
  return rows.finish();
}

}  // namespace

NodePtr bind_inspection(const ast::Expr& call, Binder& binder, SessionState& session) {
  SystemTable found;
  if (call.text == "columns of") {
    found = columns_of(call.args[0], binder);
  } else if (call.text == "tables of") {
    found = tables_of(call.args[0], binder, session);
  } else if (call.text == "all tables") {
    found = all_tables(session);
  } else {
    return nullptr;
  }
  binder.imdc_use().reads_system_table = true;
  return make_node(Values{std::move(found.rows)}, binder.new_columns(found.schema));
}

}  // namespace weft::plan
