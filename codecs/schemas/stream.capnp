@0xd3a1f07be95c4a62;
# Streams, partitions and continuous queries. A server stores these: add fields, and never change or
# remove one.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("weft::wire");
using import "batch.capnp".Field;
using import "batch.capnp".Type;
using import "plan.capnp".Expressions;
using import "plan.capnp".Location;

struct Stream {
  name @0 :Text;
  columns @1 :List(Field);
}

struct StreamPartition {
  # Kept as written, since its items are bound to each stream that they are used on.
  name @0 :Text;
  text @1 :Text;
  origin @2 :Location;
}

struct Channel {
  # A stream, or a table that a query writes or looks up.
  name @0 :Text;      # Of a table, with its database.
  tableId @1 :Int64;  # 0 for a stream.
  columns @2 :List(Field);
}

struct Window {
  kind @0 :Kind;
  size @1 :Int64;        # Events; nanoseconds of the clock; or units of `time`.
  time @2 :Expressions;  # External time, as a LONG.
  hasStart @3 :Bool;
  start @4 :Int64;
  location @5 :Location;

  enum Kind {
    none @0;
    length @1;
    lengthBatch @2;
    time @3;
    timeBatch @4;
    externalTime @5;
    externalTimeBatch @6;
  }
}

struct StreamQuery {
  # The expressions of a side are over the columns of its channel. The others are over the columns
  # of the first side, then those of the second, then the results of the calls. A condition that is
  # absent has no result.
  name @0 :Text;
  text @1 :Text;
  sides @2 :List(Side);
  partition @3 :Text;        # Empty if there is none.
  keyTypes @4 :List(Type);
  purgeAfterNs @5 :Int64;    # 0 for never.
  residual @6 :Expressions;  # What `on` asks besides the sides' matches.
  groupBy @7 :Expressions;
  calls @8 :List(Call);
  having @9 :Expressions;
  select @10 :Expressions;   # In the columns and types of the target.
  givesCurrent @11 :Bool;
  givesExpired @12 :Bool;
  target @13 :Channel;

  struct Side {
    channel @0 :Channel;
    filter @1 :Expressions;
    items @2 :List(Item);   # Those of the partition that apply. A table has none.
    window @3 :Window;
    triggers @4 :Bool;      # Not a table, nor the side opposite to `unidirectional`.
    match @5 :Expressions;  # Values that must equal the other side's, in the same types.
  }

  struct Item {
    condition @0 :Expressions;
    otherwise @1 :Bool;   # It takes the events that meet no item's condition.
    key @2 :Expressions;  # In the query's key types.
  }

  struct Call {
    function @0 :Text;
    arguments @1 :Expressions;  # count() has a constant.
    distinct @2 :Bool;
    location @3 :Location;
  }
}

struct StreamChange {
  union {
    addStream @0 :Stream;
    addPartition @1 :StreamPartition;
    addQuery @2 :StreamQuery;  # Its target is defined too, if that is a new stream.
    dropStream @3 :Text;
    dropPartition @4 :Text;
    dropQuery @5 :Text;
  }
}

struct Events {
  # With one stream, the rows have its columns. With several, they have an INT that indexes
  # `streams`, and then the columns of each.
  streams @0 :List(Text);
  flush @1 :Bool;  # Instead of rows: release the stream's partial batches.
  last @2 :Bool;   # Of its write, so the answer waits for the commit.
}

struct Advance {
  # For each side, a frame of its arrivals, and one of their positions among those of the round.
  query @0 :UInt64;
  shard @1 :UInt32;
  now @2 :Int64;
  firstSequence @3 :Int64;
  flushes @4 :List(Bool);  # For each side.
  clearsTable @5 :Bool;
  givesCauses @6 :Bool;
}

struct Advanced {
  # A frame of rows and, if asked for, one of the sequence numbers of their causes.
  query @0 :UInt64;
  shard @1 :UInt32;
  keys @2 :UInt64;
  bytes @3 :UInt64;
  alarm @4 :Int64;
}

struct Shard {
  query @0 :UInt64;
  shard @1 :UInt32;
}

struct Feed {
  # Tells a client to feed a stream itself, from its own rows or from its standard input.
  stream @0 :Stream;
  columns @1 :List(UInt32);  # Those that the statement lists; none if it lists none.
  format @2 :UInt8;
  options @3 :Data;  # A message of the TextOptions in files.capnp.
}
