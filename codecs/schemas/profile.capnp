@0xcff6134d0178bffa;
# A weft::Profile, which says what the fields mean. Times are in nanoseconds.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("weft::wire");

struct Profile {
  statement @0 :Text;
  line @1 :UInt32;
  failure @2 :Text;
  elapsed @3 :Int64;
  stages @4 :List(Stage);
  runners @5 :List(Runner);

  struct Group {
    key @0 :Text;
    parts @1 :UInt64;
    rowsIn @2 :UInt64;
    rowsOut @3 :UInt64;
    busy @4 :Int64;
  }

  struct Stage {
    job @0 :UInt32;
    number @1 :UInt32;
    runs @2 :UInt64;
    onReducers @3 :Bool;
    grouping @4 :Text;
    steps @5 :List(Data);
    reads @6 :List(UInt32);
    tasks @7 :UInt64;
    rowsIn @8 :UInt64;
    guessesRows @9 :Bool;
    rowsOut @10 :UInt64;
    movedBytes @11 :UInt64;
    spilledBytes @12 :UInt64;
    elapsed @13 :Int64;
    busy @14 :Int64;
    groups @15 :UInt64;
    slowest @16 :List(Group);
    spread @17 :List(Int64);
  }

  struct Span {
    stage @0 :UInt32;
    tasks @1 :UInt64;
    began @2 :Int64;
    ended @3 :Int64;
    isDone @4 :Bool;
  }

  struct Runner {
    worker @0 :UInt32;
    isReducer @1 :Bool;
    thread @2 :UInt32;
    spans @3 :List(Span);
  }
}
