#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include <weft/plugin_abi.h>

#include "codecs/schemas/plan.capnp.h"
#include "dataflow/plan/expression.hpp"
#include "dataflow/plan/imdc.hpp"
#include "dataflow/storage/catalog.hpp"

/// The bound plan: what to compute, but not yet where.
namespace weft::plan {

struct FileSet;
struct Node;
using NodePtr = std::shared_ptr<Node>;
using Columns = std::vector<Column>;

inline constexpr size_t no_limit = SIZE_MAX;

/// Rows that have a name, and may be read from several places: a WITH query, or a function's table.
struct NamedRows {
  enum class Kind : uint8_t {
    query,
    group_input,  ///< The part of `plan` that belongs to the group being mapped.
    fold_left,    ///< These two have no plan.
    fold_right,
  };

  Kind kind = Kind::query;
  NodePtr plan;
  Columns columns;  ///< Those of `plan`, before any is pruned.
  /// Greater than that of any named rows which `plan` reads.
  size_t sequence = 0;
  size_t readers = 0;
  Columns read_columns;  ///< After pruning: those that some reader needs.
};

using NamedRowsPtr = std::shared_ptr<NamedRows>;

/// How the queries of a data source are lined up.
struct Alignment {
  struct Input {
    NamedRowsPtr rows;
    ExprPtr
        key;  ///< Over the columns of `rows`; null if the tables' own partitions are the groups.
    std::string name;
  };

  std::vector<Input> inputs;
  Scheme scheme;
  std::vector<Type> key_types;
  /// The scheme is the tables' own, so the groups are the partitions that hold rows. Otherwise each
  /// range, list entry or bucket is a group.
  bool follows_storage = false;
  wire::Unmatched unmatched = wire::Unmatched::FAIL;
  bool local = false;  ///< The groups stay on the coordinator's host.
  /// If set, each aligned input is kept in an IMDC of the statement whose name starts so.
  std::string cache_prefix;
  Location at;
};

struct Scan {
  std::shared_ptr<const Table> table;
  Segments segments;
  std::vector<uint32_t> positions;  ///< In the table, of each column.
  /// What pruning leaves. A partition may stay though none of its segments can match.
  std::vector<GroupKey> partitions;
  std::vector<const Segment*> picked;
};

struct ReadFiles {
  std::string pattern;
  std::shared_ptr<const FileSet> files;
};

/// Row n of `count` has the value `first + n * step`.
struct Series {
  int64_t first = 0;
  int64_t step = 1;
  uint64_t count = 0;
};

struct Values {
  Batch rows;
};

struct Filter {
  Exprs conditions;
};

struct Project {
  Exprs values;
};

struct Join {
  /// In the order of the physical plan's. A right join is a left one with its children swapped.
  enum class Kind : uint8_t {
    inner,
    left,
    full,
    semi,    ///< The rows of the first child that have a match.
    anti,    ///< Those that have none.
    mark,    ///< All of them, with the column `mark`, which says whether they have one.
    single,  ///< A left join that fails if a row has two.
  };

  Kind kind = Kind::inner;
  Exprs conditions;
  Column mark;
  /// For `mark`: the first condition is the equality of an IN. A row with no match is marked NULL
  /// if that is NULL for some pair that meets the other conditions.
  bool null_aware = false;
  Location at;  ///< For the error of `single`.

  /// Whether it has the columns of both children.
  bool gives_pairs() const {
    return kind != Kind::semi && kind != Kind::anti && kind != Kind::mark;
  }
};

/// Pairs each row of the first child with the nearest of the second, and of equals the last.
struct AsofJoin {
  bool keeps_unmatched = false;
  Exprs conditions;  ///< Equalities and one inequality, each between the two children.
};

/// Its columns are the keys, and then the calls.
struct Aggregate {
  struct Call {
    struct Order {
      bool descending = false;
      bool nulls_first = false;

      bool operator==(const Order&) const = default;
    };

    std::string function;
    Exprs arguments;
    bool distinct = false;
    Location at;
    std::vector<Order> order;  ///< Of its ORDER BY, whose keys are the last arguments.
  };

  Exprs keys;
  std::vector<Call> calls;
};

/// Each row of the first child, with aggregates of the second's rows that it matches.
struct WindowJoin {
  Exprs conditions;  ///< Equalities, and bounds on one value of the second child.
  std::vector<Aggregate::Call> calls;
  Columns results;  ///< Of each call.
};

struct Sort {
  struct Key {
    ExprPtr value;
    bool descending = false;
    bool nulls_first = false;
  };

  std::vector<Key> keys;
  size_t limit = no_limit;
};

/// The calls with OVER of one query. Its columns are those of its child, and their results.
struct Windows {
  using Unit = wire::Operator::Window::Unit;

  struct Bound {
    using Kind = wire::Operator::Window::Bound::Kind;

    Kind kind = Kind::FIRST;
    ExprPtr offset;  ///< A constant, for PRECEDING and FOLLOWING.
  };

  struct Call {
    std::string function;
    Exprs arguments;
    bool distinct = false;
    bool ignores_nulls = false;
    Unit unit = Unit::ROWS;
    Bound start;
    Bound end{Bound::Kind::LAST};
    Column result;
    Location at;

    bool is_whole() const {
      return start.kind == Bound::Kind::FIRST && end.kind == Bound::Kind::LAST;
    }
  };

  struct Window {
    Exprs keys;
    std::vector<Sort::Key> order;
    std::vector<Call> calls;

    Exprs expressions() const;
  };

  std::vector<Window> windows;
};

struct Limit {
  size_t offset = 0;
  size_t count = no_limit;
};

struct UnionAll {
  std::vector<Columns> inputs;  ///< For each child, the column that feeds each of ours.
  /// Its reader does not mind if the rows come a partition at a time, not a child at a time.
  bool may_interleave = false;
};

struct ReadNamed {
  NamedRowsPtr rows;
  std::vector<uint32_t> positions;
};

/// Runs its child on each group, and gives the results in source order.
struct Map {
  std::shared_ptr<const Alignment> alignment;
  bool parallel = true;
};

/// Folds the results of its first child, a `Map`, with its second. All three have like columns.
struct Fold {};

/// An SQL-MapReduce function, with a child for each input.
struct CallPlugin {
  struct Input {
    int32_t kind = WEFT_ANY_ROWS;
    Exprs keys;
    std::vector<Sort::Key> order;
    Exprs reads;
  };

  struct Output {
    enum class Kind : uint8_t { computed, key, copy };

    Kind kind;
    uint32_t index;  ///< Among the computed columns or the keys, or of a copy's cursor.
    uint32_t input = 0;
    ExprPtr source;     ///< What is copied.
    int32_t keeps = 0;  ///< What is still true of it, as `WEFT_KEEPS_ORDER` and its like.
  };

  Message<wire::Contract> contract;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  int32_t method = 0;
  bool stays_in_place = false;    ///< It is a combiner, so the rows of a key need not meet.
  bool calls_on_no_rows = false;  ///< In `mr`, where an empty group is a key too.
  bool is_volatile = false;
  uint64_t build = 0;
  /// The columns of each other IMDC that its contract looked up, or none if that was absent.
  std::vector<Schema> looked_up;
  std::string title;
  Exprs group_key;
  Location at;

  /// The first input that is not a dimension.
  const Input& main() const;
};

struct CallLambda {
  uint64_t id;
  std::vector<Columns> inputs;
};

/// Rows that an IMDC holds. Its child computes them; without one, they are read as they are.
struct Cached {
  ImdcRequest request;
  uint64_t signature = 0;  ///< Of the child.
  Columns all;             ///< An IMDC keeps every column, whichever its reader needs.
  Columns filled_from;     ///< The child's.
  /// Without a child: the name, scheme and key types of a table that would be partitioned alike.
  std::shared_ptr<const Table> layout;
};

struct Node {
  using Operation = std::variant<Scan, ReadFiles, Values, Filter, Project, Join, Aggregate, Sort,
                                 Limit, UnionAll, ReadNamed, Map, Fold, CallPlugin, CallLambda,
                                 Cached, AsofJoin, Windows, Series, WindowJoin>;

  Operation operation;
  Columns columns;
  std::vector<NodePtr> children;
  size_t depth = 1;
  /// Its rows differ from one group of the enclosing function to the next.
  bool reads_group = false;
  /// A guess at their number, once the joins are in order.
  std::optional<double> rows;

  template <class Kind>
  Kind* as() {
    return std::get_if<Kind>(&operation);
  }
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&operation);
  }
  /// Every expression of the operation.
  Exprs expressions() const;
  void for_each_expression(const std::function<void(ExprPtr&)>& visit);
  /// Recomputes `depth` and `reads_group`.
  void derive();
};

/// Throws `ErrorKind::usage` past the limits on nesting and columns.
NodePtr make_node(Node::Operation operation, Columns columns, std::vector<NodePtr> children = {});
/// `child` itself if there are no conditions.
NodePtr filtered(NodePtr child, Exprs conditions);

Exprs column_refs(const Columns& columns);
Schema schema_of(const Columns& columns);

}  // namespace weft::plan
