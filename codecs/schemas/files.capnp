@0xd3b7c41f9a6e5082;
# How tasks read and write users' files.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("weft::wire");

struct TextOptions {
  delimiter @0 :UInt8;
  header @1 :Bool;
  skippedLines @2 :UInt32;
  nullTexts @3 :List(Text);
  guessesHeader @4 :Bool;
  quote @5 :UInt8;
  escape @6 :UInt8;
  keepsEmptyRows @7 :Bool;
  decimalSeparator @8 :UInt8;
  thousands @9 :UInt8;
  dateFormat @10 :Text;
  timestampFormat @11 :Text;
  encoding @12 :Text;
}

struct FileSlice {
  path @0 :Text;
  columns @1 :List(Column);  # Where each wanted column is.
  union {
    parquet @2 :RowGroups;
    arrow @3 :RowGroups;
    csv :group {
      columnCount @4 :UInt32;
      namedCount @5 :UInt32;
      padded @6 :Bool;
    }
    json :group {
      names @7 :List(Text);  # The keys, to which positions refer.
      allowsOtherKeys @8 :Bool;
    }
  }

  # Of a text file: how it is written, and the bytes that hold the rows to read.
  options @9 :TextOptions;
  begin @10 :UInt64;
  end @11 :UInt64;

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
