@0xfe452bac4e6642c8;
# The physical plan and its tasks. Trees are flat lists, so that no reader recurses.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("weft::wire");
using import "batch.capnp".Field;
using import "batch.capnp".Type;
using import "catalog.capnp".Level;
using import "catalog.capnp".Place;

struct Location {
  file @0 :Text;
  line @1 :UInt32;
  column @2 :UInt32;
}

struct Expressions {
  terms @0 :List(Term);  # Each after its arguments. Equal terms appear once.
  results @1 :List(UInt32);

  struct Term {
    type @0 :Type;
    union {
      column @1 :UInt32;
      constant @2 :Data;  # A batch of one value.
      list @8 :Data;      # A batch of any length, which only some functions take.
      groupKey @3 :UInt32;
      groupIndex @4 :Void;
      call :group {
        function @5 :Text;
        arguments @6 :List(UInt32);
        location @7 :Location;
      }
    }
  }
}

struct SortOrder {
  descending @0 :Bool;
  nullsFirst @1 :Bool;
}

struct Contract {
  # What a plugin function is offered. With it any process can make an instance that agrees to the
  # same terms. The numbers are those of the plugin ABI.
  place @0 :Text;
  plugin @1 :Text;
  function @2 :Text;
  inputs @3 :List(Input);
  clauses @4 :List(Clause);
  bound @5 :List(Field);  # The expressions that it had computed, in the order that it asked.
  imdcs @7 :List(Input);  # The names and columns of those that the session has.
  digest @6 :UInt64;      # Of its terms.

  struct Input {
    name @0 :Text;
    kind @1 :Int32;
    columns @2 :List(Field);
    keyCount @3 :Int32;
    orderCount @4 :Int32;
    isImdc @5 :Bool;
  }

  struct Clause {
    name @0 :Text;
    values @1 :List(Value);
  }

  struct Value {
    kind @0 :Int32;
    text @1 :Text;
    number @2 :Float64;
    alias @3 :Text;
    function @4 :Text;
    symbols @5 :List(Text);
  }
}

struct Operator {
  childCount @0 :UInt32;
  types @1 :List(Type);  # Of its output.

  union {
    # The next three each read one input of the stage, counted in the order of the operators.
    scan @2 :Scan;
    readFiles @3 :List(Text);    # The names of the columns.
    receive @4 :List(UInt32);    # Which columns of the pieces.
    values @5 :Data;
    filter @6 :Filter;
    project @7 :Expressions;
    join @8 :Join;
    aggregate @9 :Aggregate;
    sort @10 :Sort;
    limit @11 :Limit;
    unionAll @12 :Void;
    fold @13 :Void;              # Reads an input too. Its child is the reduce function.
    foldSide @14 :FoldSide;
    callPlugin @15 :CallPlugin;
    callLambda @16 :CallLambda;
    window @17 :Window;
    sample @18 :Void;            # One row in a thousand or so.
    numberRanges @19 :Sort;      # Adds the number of a range of the first key, cut by the second child, its sample.
    mergeJoin @20 :MergeJoin;
    series @21 :Series;          # Reads an input too.
    patch @22 :Patch;
  }

  struct Scan {
    table @0 :Text;
    columns @1 :List(UInt32);
    fills @2 :List(Data);      # If set, for each column: its value in a segment that lacks it, or nothing.
    mergeBy @3 :List(UInt32);  # If set, the segments of a group are merged by these of its columns.
  }

  struct Series {
    # Row n has the value first + n * step.
    first @0 :Int64;
    step @1 :Int64;
  }

  struct Patch {
    # Changes the rows of one segment, its second child. The first gives their numbers and new values.
    assigned @0 :List(UInt32);  # The columns that get those values. With none, the rows are deleted.
    marksMoved @1 :Bool;        # Adds a column: the ordinal of the segment, or NULL in a changed row.
  }

  struct Filter {
    condition @0 :Expressions;
    keep @1 :List(UInt32);
  }

  struct Join {
    kind @0 :Kind;
    mirrored @1 :Bool;           # The kind speaks of the second child's rows, not the first's.
    searches @2 :List(Search);   # No two find the same pair, unless only existence matters.
    keep @3 :List(UInt32);       # Of the columns of both.
    sharedBuild @4 :Bool;        # The second child gives the same rows in every group.
    ascending @5 :Ascending;     # If set, a pair of key columns in which the children are sorted.
    location @6 :Location;

    enum Kind {
      inner @0;
      left @1;
      full @2;
      semi @3;
      anti @4;
      mark @5;                   # The mark comes after the columns of both.
      single @6;
    }

    struct Ascending {
      probe @0 :UInt32;
      build @1 :UInt32;
    }

    struct Search {
      probeKeys @0 :Expressions;   # Over the first child.
      buildKeys @1 :Expressions;   # Over the second.
      nullsMatch @2 :List(Bool);   # For each key.
      range @3 :Range;             # If set, the rows of a key are sorted by its value.
      secondRange @4 :Range;       # If set, it has one bound.
      residual @5 :Expressions;    # Over the columns of both; no result if there is none.
      nearest @6 :Bool;            # Only the row nearest to the range's one bound matches.
      unknown @7 :Bool;            # What it finds makes a mark NULL, not true.
    }
  }

  struct Range {
    # Limits that each row of a join's first child puts on one value of the second.
    value @0 :Expressions;
    limits @1 :Expressions;
    bounds @2 :List(Bound);        # For each limit.

    struct Bound {
      upper @0 :Bool;
      strict @1 :Bool;
    }
  }

  struct MergeJoin {
    # Both children start with the keys, and ascend in them. The second then ascends in the value.
    keyCount @0 :UInt32;
    nullsMatch @1 :List(Bool);
    range @2 :Range;
    keep @3 :List(UInt32);         # Of the first child's columns, and then the second's or the calls.
    keepsUnmatched @4 :Bool;
    aggregates @5 :Bool;           # It is a window join, not an as-of join.
    calls @6 :List(Aggregate.Call);
    arguments @7 :Expressions;     # Of each call in turn, over the second child.
  }

  struct Aggregate {
    readsStates @0 :Bool;
    writesStates @1 :Bool;
    keyCount @2 :UInt32;
    inputs @3 :Expressions;      # The keys, then the arguments or the state columns of each call.
    calls @4 :List(Call);
    ascending @5 :Int32 = -1;    # If not negative, a key column in which the child is sorted.
    mayRepeatKeys @6 :Bool;      # A later operator merges its groups, so it need not.

    struct Call {
      function @0 :Text;
      arguments @1 :List(Type);
      distinct @2 :Bool;           # It reads arguments, even if the other calls read states.
      location @3 :Location;
      orders @4 :List(SortOrder);  # Of the keys of its ORDER BY, which are the last arguments.
    }
  }

  struct Sort {
    keys @0 :Expressions;
    orders @1 :List(SortOrder);
    limit @2 :UInt64;
  }

  struct Window {
    # Numbers are columns of the child. Its output is `keep`, and then a column for each call.
    keys @0 :List(UInt32);
    sorted @1 :Bool;             # By the keys and then the order. If not, every frame is a partition.
    order @2 :List(UInt32);
    orders @3 :List(SortOrder);
    calls @4 :List(Call);
    keep @5 :List(UInt32);

    struct Call {
      function @0 :Text;
      arguments @1 :List(UInt32);
      distinct @2 :Bool;
      ignoresNulls @3 :Bool;
      unit @4 :Unit;
      start @5 :Bound;
      end @6 :Bound;
      location @7 :Location;
    }

    enum Unit {
      rows @0;
      range @1;
      groups @2;
    }

    struct Bound {
      kind @0 :Kind;
      offset @1 :Data;           # A batch of one value.

      enum Kind {
        first @0;
        preceding @1;
        current @2;
        following @3;
        last @4;
      }
    }
  }

  struct Limit {
    offset @0 :UInt64;
    count @1 :UInt64;
  }

  struct CallPlugin {
    contract @0 :Contract;
    method @1 :Int32;
    keyed @2 :Bool;
    keyCount @3 :UInt32;
    callsOnNoRows @4 :Bool;
    outputs @5 :List(Output);
    groupKey @6 :Expressions;    # For messages.
    location @7 :Location;

    struct Output {
      union {
        computed @0 :UInt32;
        key @1 :UInt32;
        copy @2 :UInt32;         # A column of the cursor's input.
      }
      cursor @3 :UInt32;
    }
  }

  struct CallLambda {
    id @0 :UInt64;
    inputs @1 :List(List(Field));
    output @2 :List(Field);
  }

  struct FoldSide {
    right @0 :Bool;
    columns @1 :List(UInt32);
  }
}

enum Unmatched {
  fail @0;
  drop @1;
  group @2;
}

struct Stage {
  operators @0 :List(Operator);  # Each after its children.
  sink @1 :Sink;

  struct Sink {
    union {
      keep @0 :Keep;
      shuffle @1 :Shuffle;
      write @2 :Write;
      export @3 :Data;  # An Export message.
    }
  }

  struct Keep {
    piecePerGroup @0 :Bool;  # Exactly one, even if it is empty.
    bucketPerGroup @1 :Bool;
    allowance @2 :UInt64 = 0xffffffffffffffff;  # What a node may hold of it in memory.
  }

  struct Shuffle {
    keys @0 :Expressions;
    scheme @1 :List(Level);
    unmatched @2 :Unmatched;
    keep @3 :List(UInt32);
  }

  struct Write {
    folder @0 :Text;  # Relative to the data folder.
    columns @1 :List(UInt32);
    sortedBy @2 :List(UInt32);
    leadingColumn @4 :Int32 = -1;  # The position of the one whose marks are stored.
    partitioned @3 :Bool;  # The key of each group is its partition.
    rewrites @5 :Bool;     # A last level follows: the ordinal of the segment that it replaces, or NULL.
    compresses @6 :Bool;
  }
}

struct TaskId {
  job @0 :UInt64;
  stage @1 :UInt32;
  task @2 :UInt32;
  attempt @3 :UInt32;
}

struct PieceRef {
  node @0 :UInt32;
  stage @1 :UInt32;
  task @2 :UInt32;
  attempt @3 :UInt32;
  index @4 :UInt32;
  rows @5 :UInt64;
  bytes @6 :UInt64;
  held @7 :UInt64;  # If not 0, the id under which the node's IMDC actor has it.
}

struct Task {
  id @0 :TaskId;
  fingerprint @1 :UInt64;  # Equal for tasks that run one stage on the same stored rows; else 0.
  groups @2 :List(Group);
  shared @3 :List(Source);  # What every group sees whole.

  struct Group {
    index @0 :UInt32;
    key @1 :List(Data);
    sources @2 :List(Source);
    rows @3 :UInt64;  # About how many they hold.
  }

  struct Source {
    input @0 :UInt32;
    union {
      segment @1 :Place;
      file @2 :Data;  # A FileSlice message.
      piece @3 :PieceRef;
      seriesRows @6 :UInt64;
    }
    ordinal @5 :UInt64;  # Of a segment among its table's, or of the first of these rows of a series.
    slice @4 :Slice;  # If set, only a part of the segment.
  }

  struct Slice {
    union {
      rows :group {
        first @0 :UInt64;
        count @1 :UInt64;
      }
      keys :group {
        # The rows whose canonical keys are not below `from`, and below `to` unless that is empty.
        column @2 :UInt32;
        from @3 :Data;
        to @4 :Data;
      }
    }
  }
}

struct TaskReport {
  id @0 :TaskId;
  pieces @1 :List(Piece);
  segments @2 :List(Data);  # Each a Segment message, as the catalog will hold it; or what an export wrote.
  unmatchedRows @3 :UInt64;
  unmatchedLevel @4 :UInt32;
  unmatchedExample @5 :Text;
  sideEffects @6 :List(SideEffect);
  sidePieces @7 :List(Piece);  # Stored apart from the stage's own, in the order of the side effects.
  busyNs @8 :UInt64;
  spilledBytes @9 :UInt64;     # By its operators, and of its output.
  groups @10 :List(GroupCost); # For each of the task's.

  struct GroupCost {
    busyNs @0 :UInt64;
    rows @1 :UInt64;           # That it gave.
  }

  struct SideEffect {
    # An IMDC that a plugin function has made or, with no columns, removed.
    name @0 :Text;
    columns @1 :List(Field);
    memoryBytes @2 :UInt64;
    pieceCount @3 :UInt32;
  }

  struct Piece {
    bucket @0 :List(Data);
    rows @1 :UInt64;
    bytes @2 :UInt64;
  }
}
