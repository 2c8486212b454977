@0x8ab0af34ade5f05c;
# The records of the catalog. Add fields, and never change or remove one.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("weft::wire");
using import "batch.capnp".Field;
using import "batch.capnp".Type;

struct Level {
  kind @0 :UInt8;
  buckets @1 :UInt32;
  values @2 :Data;          # A batch of one column: the bounds, or the listed values.
  entries @3 :List(Int32);  # The entry of the list that each value belongs to.
}

struct Database {
  name @0 :Text;
  scheme @1 :List(Level);
}

struct Table {
  database @0 :Text;
  name @1 :Text;
  columns @2 :List(Column);
  scheme @3 :List(Level);  # The database's, with its values converted to this table's keys.
  partitionedBy @4 :List(UInt32);
  sortedBy @5 :List(UInt32);
  compressed @6 :Bool;

  struct Column {
    id @0 :UInt32;
    name @1 :Text;
    type @2 :Type;
    fill @3 :Data;  # If it was added later: a batch of the one value that older segments read as.
  }
}

struct View {
  database @0 :Text;
  name @1 :Text;
  query @2 :Text;
  columns @3 :List(Text);  # New names for the first of the query's.
}

struct Place {
  file @0 :Text;  # Relative to the data folder.
  offset @1 :UInt64;
  size @2 :UInt64;
  rows @3 :UInt64;
  checksum @4 :UInt64;  # Of the header, which holds those of the columns.
}

struct Segment {
  place @0 :Place;
  partition @1 :List(Data);
  ranges @2 :List(Range);
  marks @3 :List(Data);  # Canonical keys of the leading sort column, at even steps through the rows.
  firstKey @4 :List(Data);  # Canonical keys of the sort columns in the first row, unless they are long.
  lastKey @5 :List(Data);

  struct Range {
    # Canonical keys around the values that are not NULL. Both are empty if they are unknown.
    column @0 :UInt32;
    least @1 :Data;
    greatest @2 :Data;
  }
}

struct Imdc {
  name @0 :Text;
  columns @1 :List(Field);
  lineage @2 :UInt64;
  groups @3 :List(Group);

  struct Group {
    key @0 :List(Data);
    lineage @1 :UInt64;
    order @2 :UInt64;
    segments @3 :List(Data);  # Each a Segment message.
  }
}
