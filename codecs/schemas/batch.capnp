@0x83074a64c68e70ca;
# Rows as bytes. Stored data uses these structs: add fields, and never change or remove one.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("weft::wire");

struct Type {
  id @0 :UInt8;
  precision @1 :UInt8;
  scale @2 :UInt8;
  shape @3 :Text;  # Of a nested type.
}

struct Field {
  name @0 :Text;
  type @1 :Type;
}

struct BatchHeader {
  rows @0 :UInt64;
  columns @1 :List(Column);

  struct Column {
    id @0 :UInt32;
    typeId @1 :UInt8;
    precision @2 :UInt8;
    scale @3 :UInt8;
    constant @4 :Bool;
    nullable @5 :Bool;
    dictionarySize @6 :UInt32;
    offset @7 :UInt64;    # From the end of the header.
    size @8 :UInt64;
    checksum @9 :UInt64;  # In segments only.
    shape @10 :Text;      # Of a nested type.
    plainSize @11 :UInt64;  # If not 0, its bytes are a zstd frame that holds so many.
  }
}
