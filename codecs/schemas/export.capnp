@0xe91c5a7b3d20f6a4;
# How COPY TO writes its rows.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("weft::wire");

using import "batch.capnp".Field;

struct Export {
  format @0 :Format;
  compression @1 :Text;  # As Arrow names it.
  level @2 :Int32 = -2147483648;  # Arrow's mark for the default.
  columns @3 :List(Field);  # Of the files.
  keys @4 :List(Field);     # Of the folders: the first levels of each group's key.
  chunkRows @5 :UInt32;
  plainFolders @9 :Bool;    # They are not named in Hive's way, and the files hold the keys.

  # Of CSV.
  header @6 :Bool = true;
  delimiter @7 :UInt8 = 44;
  nullText @8 :Text;

  enum Format {
    csv @0;
    json @1;
    parquet @2;
    arrow @3;
    arrowStream @4;
  }
}
