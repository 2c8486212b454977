#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <weft/error.hpp>

#include "codecs/type.hpp"

/// The syntax tree. It holds what was written, and where; names mean nothing yet.
namespace weft::ast {

struct Query;
struct Over;
using QueryPtr = std::shared_ptr<const Query>;

struct Name {
  std::string text;
  Location at;
};

struct Expr {
  enum class Kind : uint8_t {
    null,
    boolean,
    number,
    string,
    parameter,  ///< `$text`, or a `?`, whose text is that and its place.
    name,       ///< The one argument, if any, is the name before the dot.
    star,       ///< Likewise.
    call,       ///< A function or an operator, with its name in lower case.
    cast,       ///< `text` is "cast", "try_cast", or "literal" for the likes of DATE '2026-01-31'.
    named,      ///< `text => argument`
    list,       ///< `[a, b]` or `(a, b)`
    query,
    aliased,       ///< `argument AS text`, in a clause.
    over_symbols,  ///< `text(argument OF symbols)`, in a clause. The symbols are further arguments.
  };

  Kind kind = Kind::null;
  bool distinct = false;
  Type type;
  uint16_t depth = 1;
  Location at;
  std::string text;
  std::vector<Expr> args;
  QueryPtr query;
  std::shared_ptr<const Over> over;  ///< Of the call "over", whose one argument is a call.
};

struct Join;
struct FunctionCall;

/// A table, a file, a call or a query, in `source`; or else a join or a call with ON clauses.
struct From {
  Expr source;
  std::shared_ptr<const Join> join;
  std::string alias;
  std::vector<Name> column_aliases;
  std::shared_ptr<const FunctionCall> function;
};

struct SelectItem {
  Expr expr;
  std::string name;  ///< The alias, or else the text of the expression.
  bool aliased = false;
  std::vector<Expr> excluded;  ///< After a star, as are the next.
  std::vector<SelectItem> replaced;
};

struct Join {
  enum class Kind : uint8_t { inner, left, right, full, semi, anti, window };

  Kind kind = Kind::inner;
  Location at;
  From left;
  From right;
  std::optional<Expr> on;
  std::vector<Name> using_columns;
  bool natural = false;
  bool asof = false;
  std::vector<SelectItem> aggregates;  ///< Of a window join.
};

struct Select {
  Location at;
  bool distinct = false;
  std::vector<Expr> distinct_on;  ///< If there are any, `distinct` is not set.
  std::vector<SelectItem> items;
  std::optional<From> from;
  std::optional<Expr> where;
  std::vector<Expr> group_by;
  bool group_by_all = false;
  std::optional<Expr> having;
  std::vector<std::shared_ptr<const Over>> windows;
  std::optional<Expr> qualify;
};

struct Values {
  std::vector<std::vector<Expr>> rows;
};

struct OrderItem {
  Expr expr;
  bool descending = false;
  bool nulls_first = false;
};

/// What follows OVER, or one definition in a WINDOW clause.
struct Over {
  struct Bound {
    enum class Kind : uint8_t { first, preceding, current, following, last };

    Kind kind = Kind::current;
    Expr offset;  ///< For `preceding` and `following`.
  };

  struct Frame {
    enum class Unit : uint8_t { rows, range, groups };

    Unit unit = Unit::range;
    Bound start;
    Bound end;
  };

  Location at;
  Name name;             ///< In a WINDOW clause.
  Name base;             ///< The named window that it adds to, if any.
  bool is_bare = false;  ///< `OVER name`, with no brackets.
  std::vector<Expr> partition_by;
  std::vector<OrderItem> order_by;
  std::optional<Frame> frame;
};

struct FunctionCall {
  struct Input {
    /// In the order of the plugin ABI's.
    enum class Kind : uint8_t { any_rows, keyed, dimension };

    Location at;
    From table;
    Kind kind = Kind::any_rows;
    std::vector<Expr> keys;
    std::vector<OrderItem> order_by;
  };

  Name name;
  std::vector<Input> inputs;
  std::vector<Expr> clauses;  ///< Each a call.
};

struct With {
  Name name;
  std::vector<Name> column_aliases;
  QueryPtr query;
};

struct Query {
  /// INTERSECT binds more tightly than the others.
  struct Term {
    enum class Operator : uint8_t { union_, union_by_name, intersect, except };

    Location at;
    std::variant<Select, Values, QueryPtr> body;
    Operator follows = Operator::union_;
    bool drops_duplicates = false;  ///< Its operator is written without ALL.
  };

  Location at;
  std::vector<With> with;
  std::vector<Term> terms;
  std::vector<OrderItem> order_by;
  std::optional<Expr> limit;
  std::optional<Expr> offset;
};

struct TableName {
  Name database;  ///< Empty for the current one.
  Name table;
};

struct CreateDatabase {
  Name name;
  bool if_absent = false;
  std::vector<Expr> levels;  ///< Each a name or a call: VALUE, RANGE(0, 10), ...
};

struct CreateTable {
  struct Column {
    Name name;
    Type type;
  };

  TableName name;
  bool if_absent = false;
  std::vector<Column> columns;
  std::vector<Name> partitioned_by;
  std::vector<Name> sorted_by;
  bool replaces = false;
  std::vector<Expr> options;  ///< Each `named`.
};

struct CreateTableAs {
  CreateTable table;  ///< Without columns.
  std::vector<Name> column_aliases;
  QueryPtr rows;
};

struct CreateView {
  TableName name;
  bool if_absent = false;
  bool replaces = false;
  std::vector<Name> column_aliases;
  std::string text;  ///< Of the query.
  QueryPtr query;
};

struct AddColumn {
  TableName table;
  CreateTable::Column column;
  bool if_absent = false;
  std::optional<Expr> default_value;
};

struct CreateFunction {
  struct Parameter {
    Name name;
    std::optional<Type> type;  ///< Nothing for a TABLE.
    std::optional<Expr> default_value;
  };

  Name name;
  bool replaces = false;
  std::vector<Parameter> parameters;
  QueryPtr body;
};

struct CreateImdc {
  Name name;
  bool persistent = false;
  std::optional<Expr> memory;
  QueryPtr query;
};

struct Drop {
  enum class Kind : uint8_t { database, table, function, imdc, view };

  Kind kind = Kind::table;
  TableName name;
  bool if_present = false;
  bool cascade = false;
};

struct Use {
  Name database;
};

struct Load {
  Expr path;
};

struct Let {
  Name name;
  Expr value;
};

struct Insert {
  TableName table;
  std::vector<Name> columns;
  bool by_name = false;
  QueryPtr rows;
  std::optional<Expr> replace_where;
};

struct Copy {
  TableName table;
  std::vector<Name> columns;
  Expr path;
  std::vector<Expr> options;  ///< Each `named`.
  std::optional<Expr> replace_where;
};

struct CopyTo {
  QueryPtr rows;
  Expr path;
  std::vector<Expr> options;  ///< Each `named`.
};

/// An UPDATE or, without assignments, a DELETE.
struct Update {
  TableName table;
  std::string alias;
  std::vector<Name> columns;
  std::vector<Expr> values;  ///< For each of `columns`.
  std::optional<Expr> where;
};

enum class TransactionCommand : uint8_t { begin, commit, rollback };

struct DefineStream {
  Name name;
  std::vector<CreateTable::Column> columns;
};

struct DefinePartition {
  /// With a condition it is a range. Its key is then one text, as is that of `else`.
  struct Item {
    std::optional<Expr> condition;
    bool otherwise = false;
    std::vector<Expr> key;
  };

  Name name;
  std::vector<Item> items;
  std::optional<Expr> purge_after;
  Name source;  ///< The whole statement, and where it starts.
};

struct StreamQuery {
  struct Window {
    Name kind;
    std::vector<Expr> args;
  };

  struct Side {
    TableName name;
    std::vector<Expr> filters;
    std::optional<Window> window;
    std::string alias;
    std::optional<Location> unidirectional;
  };

  Name name;  ///< Empty if it has none.
  std::vector<Side> sides;
  std::optional<Expr> on;
  Select select;  ///< It has only items, GROUP BY and HAVING.
  TableName target;
  bool into_table = false;
  bool gives_current = true;
  bool gives_expired = false;
  std::optional<Name> partition;
  std::string text;
};

/// A statement that only names a stream, a partition or a query.
struct StreamCommand {
  enum class Kind : uint8_t {
    subscribe,
    unsubscribe,
    flush,
    drop_stream,
    drop_partition,
    drop_query,
  };

  Kind kind = Kind::subscribe;
  Name name;
  bool if_present = false;
};

struct Replay {
  struct Source {
    From rows;
    Name stream;
  };

  std::vector<Source> sources;
  std::vector<Expr> order_by;
};

struct Statement {
  using Body = std::variant<QueryPtr, CreateDatabase, CreateTable, CreateFunction, CreateImdc, Drop,
                            Use, Let, Load, Insert, Copy, DefineStream, DefinePartition,
                            StreamQuery, StreamCommand, Replay, CreateTableAs, CreateView,
                            AddColumn, Update, TransactionCommand, CopyTo>;

  Body body;
  bool explain = false;
  bool analyze = false;  ///< It is run, and then explained.
};

}  // namespace weft::ast
