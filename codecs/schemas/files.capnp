@0xd3b7c41f9a6e5082;
# How tasks read and write users' files.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("weft::wire");

struct FileSlice {
  path @0 :Text;
  columns @1 :List(Column);  # Where each wanted column is.
  union {
    parquet @2 :RowGroups;
    arrow @3 :RowGroups;
    csv :group {
      delimiter @4 :UInt8;
      skippedLines @5 :UInt32;
      columnCount @6 :UInt32;
      nullText @7 :Text;
      namedCount @8 :UInt32;
      padded @9 :Bool;
    }
    json :group {
      names @10 :List(Text);  # The keys, to which positions refer.
      allowsOtherKeys @11 :Bool;
    }
  }

  # The file as the planner saw it. Another host may have a copy, with a version of its own.
  size @12 :UInt64;
  version @13 :UInt64;
  host @14 :Text;

  struct RowGroups {
    first @0 :UInt32;
    count @1 :UInt32;
  }

  struct Column {
    union {
      absent @0 :Void;
      position @1 :UInt32;
      folderKey @2 :Text;
    }
  }
}
