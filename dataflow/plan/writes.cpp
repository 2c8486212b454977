#include "dataflow/plan/writes.hpp"

#include <exception>
#include <numeric>

#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "codecs/wire_text_options.hpp"
#include "dataflow/plan/definitions.hpp"
#include "dataflow/plan/file_options.hpp"
#include "dataflow/plan/file_set.hpp"
#include "dataflow/plan/read_in_order.hpp"

namespace weft::plan {
namespace {

/// A table or a stream, and which of its columns a statement gives.
struct Target {
  std::optional<Table> table;
  std::string name;
  Schema columns;
  Location at;
  std::vector<uint32_t> positions;
  const ast::Expr* replace_where = nullptr;

  /// A table of the current database hides a stream of its name.
  Target(const ast::TableName& written, std::span<const ast::Name> listed, const Binder& binder)
      : at(written.table.at) {
    const auto* stream = binder.find_stream(written);
    table = binder.table(written, stream == nullptr);
    name = table ? table->name : stream->name;
    columns = table ? table->columns : stream->columns;
    if (!table && binder.imdc_use().explains)
      throw mistake(at, "EXPLAIN does not take a write to a stream, and {} is one", name);
    choose(listed);
    if (!listed.empty()) return;
    positions.resize(columns.size());
    std::iota(positions.begin(), positions.end(), 0);
  }

  void replace(const std::optional<ast::Expr>& where) {
    if (where && !table)
      throw mistake(where->at, "REPLACE WHERE needs a table, and {} is a stream", name);
    replace_where = where ? &*where : nullptr;
  }

  void choose(std::span<const ast::Name> names) {
    positions = column_positions(columns, (table ? "table " : "stream ") + name, names);
  }

  void match_by_name(const Columns& given) {
    std::vector<ast::Name> names;
    for (const Column& column : given) names.push_back({column.name, at});
    choose(names);
  }

  Schema schema() const {
    Schema given;
    for (const uint32_t position : positions) given.push_back(columns[position]);
    return given;
  }

  void check_count(size_t count, const Location& where) const {
    if (count == positions.size()) return;
    throw mistake(where, "the statement fills {} of {}, but each row has {}",
                  counted(positions.size(), "column"), table ? table->full_name() : name,
                  counted(count, "value"));
  }

  /// The columns that are not given are NULL, unless they have a DEFAULT.
  Addition filled_from(const NodePtr& rows, Binder& binder) const {
    Exprs values;
    for (const Field& column : columns) values.push_back(constant(null_constant(column.type)));
    for (size_t i = 0; table && i < columns.size(); ++i) {
      if (table->fills[i].size != 0) values[i] = constant(table->fills[i].repeat(0, 1));
    }
    for (size_t i = 0; i < positions.size(); ++i)
      values[positions[i]] = store(column_ref(rows->columns[i]), columns[positions[i]], at);
    const NodePtr filled = binder.project(rows, std::move(values), field_names(columns));
    if (!table) return StreamStep{StreamWork{StreamWork::Feed{{name}}}, filled};
    Write write{*table, filled, at};
    if (replace_where) bind_replacement(write, *replace_where, binder);
    return write;
  }

  /// Likewise for a stream, where `next` gives batches of `schema()`.
  StreamStep fed_from(std::function<std::optional<Batch>()> next) const {
    auto widened = [next = std::move(next), all = columns,
                    given = positions]() -> std::optional<Batch> {
      std::optional<Batch> rows = next();
      if (!rows) return std::nullopt;
      Batch events{{}, rows->rows};
      for (const Field& column : all)
        events.columns.push_back(null_constant(column.type, events.rows));
      for (size_t i = 0; i < given.size(); ++i)
        events.columns[given[i]] = std::move(rows->columns[i]);
      return events;
    };
    return {StreamWork{StreamWork::Feed{{name}, std::move(widened)}}};
  }

  /// Leaves a stream to the client: to its standard input, if there are `options` for that.
  StreamStep fed_by_client(const FileOptions* options, bool lists_columns) const {
    return {StreamWork{Message<wire::Feed>::build([&](wire::Feed::Builder out) {
      write_stream(out.initStream(), {name, columns});
      if (lists_columns) out.setColumns(as_list(positions));
      if (!options) return;
      out.setFormat(static_cast<uint8_t>(options->format));
      const auto text = Message<wire::TextOptions>::build(
          [&](wire::TextOptions::Builder to) { write_text_options(to, options->csv); });
      out.setOptions(as_data(text.bytes()));
    })}};
  }
};

/// Gives the rows before the first that fails, and then throws what that one failed with.
std::function<std::optional<Batch>()> until_fault(std::span<const std::vector<ast::Expr>> rows,
                                                  const Schema& schema, Binder& binder) {
  std::optional<Batch> good;
  std::exception_ptr fault;
  const auto converts = [&](size_t first, size_t count) {
    try {
      good = binder.values(rows.subspan(first, count), &schema)->as<Values>()->rows;
      return true;
    } catch (const Error& failure) {
      if (failure.kind() != ErrorKind::usage && failure.kind() != ErrorKind::data) throw;
      good.reset();
      fault = std::current_exception();
      return false;
    }
  };
  // Columns are converted one after another, so the first failure need not be in the first bad row.
  if (!converts(0, rows.size())) {
    size_t count = 0;
    while (count < rows.size() && converts(count, 1)) ++count;
    if (count != 0) converts(0, count);
  }
  return [good, fault]() mutable {
    if (!good && fault) std::rethrow_exception(fault);
    return std::exchange(good, std::nullopt);
  };
}

}  // namespace

Addition bind_write(const ast::Insert& insert, Binder& binder) {
  Target target(insert.table, insert.columns, binder);
  target.replace(insert.replace_where);
  const ast::Query& query = *insert.rows;
  const auto* values = std::get_if<ast::Values>(&query.terms[0].body);
  if (values && query.terms.size() == 1 && query.order_by.empty() && !query.limit &&
      !query.offset && !insert.by_name) {
    target.check_count(values->rows[0].size(), values->rows[0][0].at);
    const Schema schema = target.schema();
    if (!target.table) return target.fed_from(until_fault(values->rows, schema, binder));
    return target.filled_from(binder.values(values->rows, &schema), binder);
  }
  const NodePtr rows = binder.query(query);
  if (insert.by_name) target.match_by_name(rows->columns);
  target.check_count(rows->columns.size(), query.at);
  return target.filled_from(rows, binder);
}

Addition bind_write(const ast::Copy& copy, Binder& binder) {
  Target target(copy.table, copy.columns, binder);
  target.replace(copy.replace_where);
  const Schema schema = target.schema();
  const bool says_stdin = copy.path.kind == ast::Expr::Kind::name &&
                          same_name(copy.path.text, "STDIN") &&
                          !binder.names_a_constant(copy.path, false);
  if (says_stdin && target.table)
    throw mistake(copy.path.at, "COPY FROM STDIN needs a stream, and {} is a table", target.name);
  const std::string pattern(
      says_stdin ? "-" : binder.setting(copy.path, types::string, "the path").text());
  const FileOptions options = file_options(copy.options, binder);
  if (!target.table && (pattern == "-" || pattern == "/dev/stdin")) {
    if (options.format == FileFormat::parquet || options.format == FileFormat::arrow) {
      throw mistake(copy.path.at, "{} cannot be read from standard input",
                    options.format == FileFormat::arrow ? "Arrow" : "Parquet");
    }
    if (options.format == FileOptions::Format::arrow)
      throw mistake(copy.path.at, "Arrow cannot be read from standard input");
    return target.fed_by_client(&options, !copy.columns.empty());
  }
  return located(copy.path.at, [&]() -> Addition {
    std::vector<InputFile> listed =
        list_files(pattern, binder.paths(), options, field_names(schema), binder.cancellation());
    check_columns(listed, schema, !copy.columns.empty() && options.csv.header);
    const auto files = FileSet::of(pattern, std::move(listed), schema);
    if (!target.table)
      return target.fed_from(read_in_order(files->files, schema, binder.cancellation()));
    return target.filled_from(make_node(ReadFiles{pattern, files}, binder.new_columns(schema)),
                              binder);
  });
}

Addition bind_write(const ast::Update& update, Binder& binder) {
  // A DELETE by itself can count as having come first. One that new rows follow cannot.
  const bool guards = update.columns.empty() && binder.transaction().is_open();
  Rewrite rewrite = bind_rewrite(update, guards, binder);
  Write write{*rewrite.table, nullptr, rewrite.at};
  write.rewrite = std::move(rewrite);
  return write;
}

Addition bind_write(const ast::CreateTableAs& create, Binder& binder) {
  const Location& at = create.table.name.table.at;
  NodePtr rows;
  const auto columns = [&] {
    rows = binder.query(*create.rows);
    return stored_columns(rows->columns, create.column_aliases, at, "table");
  };
  const std::optional<NewTable> creation = NewTable::bind(create.table, columns, binder);
  if (!creation) return StreamStep{};
  const Table& table = creation->table;
  Exprs values = column_refs(rows->columns);
  for (size_t i = 0; i < values.size(); ++i) values[i] = store(values[i], table.columns[i], at);
  return Write{
      table, binder.project(rows, std::move(values), field_names(table.columns)), at, {}, creation};
}

Addition bind_write(const ast::TableName& name, const Schema& schema, std::optional<Batch> rows,
                    Binder& binder) {
  Target target(name, {}, binder);
  if (!target.table) return target.fed_by_client(nullptr, false);
  if (!rows) return StreamStep{};
  const NodePtr given = make_node(Values{std::move(*rows)}, binder.new_columns(schema));
  target.check_count(schema.size(), target.at);
  target.match_by_name(given->columns);
  return target.filled_from(given, binder);
}

}  // namespace weft::plan
