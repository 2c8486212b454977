#include "dataflow/plan/table_definitions.hpp"

#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "dataflow/plan/definitions.hpp"
#include "dataflow/plan/expression_writer.hpp"
#include "dataflow/plan/scheme_binding.hpp"

namespace weft::plan {
namespace {

/// Converts the database's scheme for the table's keys, which must be like those of its other
/// tables.
void bind_partitioning(Table& table, const Database& database, std::span<const ast::Name> keys,
                       const Transaction& transaction) {
  table.partitioned_by = column_positions(table.columns, "table " + table.name, keys);
  if (keys.empty() || database.name == default_database) return table.partitioned_by.clear();
  if (keys.size() != database.scheme.size()) {
    throw mistake(keys[0].at, "the scheme of database {} has {}, but PARTITIONED BY names {}",
                  database.name, counted(database.scheme.size(), "level"),
                  counted(keys.size(), "column"));
  }
  const auto key_type = [](const Table& of, size_t level) {
    return of.columns[of.partitioned_by[level]].type;
  };
  for (size_t level = 0; level < keys.size(); ++level) {
    table.scheme.push_back(located(keys[level].at, [&] {
      return level_for_keys(database.scheme[level], key_type(table, level));
    }));
  }
  for (const Table& other : transaction.tables(database.name)) {
    const std::optional<size_t> level = table.level_unlike(other);
    if (!level || same_name(other.name, table.name)) continue;
    throw mistake(keys[*level].at, "the partition key {} has the type {}, but that of {} has {}",
                  keys[*level].text, key_type(table, *level).name(), other.full_name(),
                  key_type(other, *level).name())
        .with_remedy(
            "the keys of one level must be of one family, such as integers, text or dates");
  }
}

bool asks_for_compression(std::span<const ast::Expr> options) {
  bool compresses = false;
  for (const ast::Expr& option : options) {
    if (!same_name(option.text, "COMPRESSION"))
      throw mistake(option.at, "unknown option {}", option.text)
          .with_remedy("a table has only COMPRESSION");
    const ast::Expr& value = option.args[0];
    const bool is_word =
        value.kind == ast::Expr::Kind::string || value.kind == ast::Expr::Kind::name;
    const std::string name = is_word ? fold_case(value.text) : "";
    compresses = name == "zstd";
    if (!compresses && name != "none" && name != "uncompressed")
      throw mistake(value.at, "the COMPRESSION of a table must be 'zstd' or 'none'");
  }
  return compresses;
}

void check_no_stream(const ast::Name& name, const Binder& binder) {
  if (binder.network().find_stream(name.text))
    throw mistake(name.at, "a stream named {} already exists", name.text);
}

/// Whether the view is to be stored.
bool claims_name(const ast::CreateView& statement, const Binder& binder) {
  const ast::Name& name = statement.name.table;
  const bool is_table = binder.table(statement.name, false).has_value();
  if (!is_table && (statement.replaces || !binder.find_view(statement.name))) return true;
  if (statement.if_absent) return false;
  throw mistake(name.at, "a {} named {} already exists", is_table ? "table" : "view", name.text)
      .with_remedy(is_table ? "" : "use CREATE OR REPLACE VIEW");
}

}  // namespace

void check_unused(const Table& table, const Location& at, const Binder& binder) {
  if (const auto* user = binder.network().user_of_table(table.id)) {
    throw mistake(at, "the table {} is used by the query {}", table.full_name(), user->name)
        .with_remedy("DROP QUERY first");
  }
}

Schema stored_columns(Columns columns, std::span<const ast::Name> aliases, const Location& at,
                      std::string_view kind) {
  rename(columns, aliases);
  std::vector<ast::CreateTable::Column> defined;
  for (const Column& column : columns)
    defined.push_back({{column.name, at}, column.type == types::null ? types::int32 : column.type});
  return defined_columns(defined, kind);
}

std::optional<NewTable> NewTable::bind(const ast::CreateTable& statement,
                                       const std::function<Schema()>& columns,
                                       const Binder& binder) {
  const ast::Name& name = statement.name.table;
  const Database database = binder.database(statement.name.database);
  NewTable result{{.database = database.name, .name = name.text},
                  binder.table(statement.name, false)};
  Table& table = result.table;
  const bool is_view = binder.find_view(statement.name).has_value();
  if (statement.if_absent && (result.replaced || is_view)) return std::nullopt;
  if (is_view) throw mistake(name.at, "a view named {} already exists", name.text);
  if (result.replaced && !statement.replaces)
    throw mistake(name.at, "the table {} already exists", table.full_name());
  if (result.replaced) check_unused(*result.replaced, name.at, binder);
  check_no_stream(name, binder);
  for (Field& column : columns()) table.add_column(std::move(column), table.columns.size());
  bind_partitioning(table, database, statement.partitioned_by, binder.transaction());
  table.sorted_by = column_positions(table.columns, "table " + table.name, statement.sorted_by);
  table.compressed = asks_for_compression(statement.options);
  return result;
}

Table NewTable::create(Transaction& transaction) const {
  if (replaced) transaction.drop(*replaced);
  return transaction.create(table);
}

void define(const ast::CreateTable& statement, SessionState& session, Binder& binder) {
  session.transaction.define([&] {
    const auto columns = [&] { return defined_columns(statement.columns, "table"); };
    if (const auto table = NewTable::bind(statement, columns, binder))
      table->create(session.transaction);
  });
}

void define(const ast::AddColumn& statement, SessionState& session, Binder& binder) {
  forbid_in_transaction(session, "ALTER TABLE");
  const auto& [name, type] = statement.column;
  const Field column{name.text, type};
  Vector fill = null_constant(type);
  if (const std::optional<ast::Expr>& given = statement.default_value)
    fill =
        constant_value(store(binder.scalar(*given, "a DEFAULT"), column, given->at), "", given->at);
  Catalog& catalog = session.data.catalog();
  const auto transaction = catalog.write();
  Table table = binder.table(statement.table).value_or(Table{});
  if (find_field(table.columns, name.text)) {
    if (statement.if_absent) return;
    throw mistake(name.at, "table {} already has a column {}", table.full_name(), name.text);
  }
  if (table.columns.size() == limits::columns)
    throw mistake(name.at, "the table passes the limit of {} columns", limits::columns);
  check_unused(table, statement.table.table.at, binder);
  table.add_column(column, std::ranges::max(table.column_ids) + 1, std::move(fill));
  catalog.alter_table(table);
  transaction.commit();
}

void define(const ast::CreateView& statement, SessionState& session, Binder& binder) {
  forbid_in_transaction(session, "CREATE VIEW");
  const ast::Name& name = statement.name.table;
  Catalog& catalog = session.data.catalog();
  View view{binder.database(statement.name.database).name, name.text, statement.text};
  for (const ast::Name& alias : statement.column_aliases) view.columns.push_back(alias.text);
  {
    // Binding may read files, so it is not done under the lock.
    const auto reading = catalog.read();
    if (!claims_name(statement, binder)) return;
    check_no_stream(name, binder);
    stored_columns(binder.view_rows(view, name.at, statement.query)->columns, {}, name.at, "view");
  }
  const auto transaction = catalog.write();
  binder.database(statement.name.database);  // It may have been dropped meanwhile.
  if (claims_name(statement, binder)) catalog.put_view(view);
  transaction.commit();
}

void drop_view(const ast::Drop& statement, SessionState& session, const Binder& binder) {
  forbid_in_transaction(session, "DROP VIEW");
  const ast::Name& name = statement.name.table;
  Catalog& catalog = session.data.catalog();
  const auto transaction = catalog.write();
  if (const std::optional<View> view = binder.find_view(statement.name)) {
    catalog.remove_view(*view);
  } else if (binder.table(statement.name, false)) {
    throw mistake(name.at, "{} is a table, not a view", name.text);
  } else if (!statement.if_present) {
    throw mistake(name.at, "unknown view {}", name.text);
  }
  transaction.commit();
}

}  // namespace weft::plan
