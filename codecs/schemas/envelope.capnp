@0xfb054332e7919116;
# Everything that actors and clients say to each other. Rows and stages follow as further frames.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("weft::wire");
using import "batch.capnp".Field;
using import "plan.capnp".Location;
using import "plan.capnp".PieceRef;
using import "plan.capnp".Task;
using import "plan.capnp".TaskId;
using import "plan.capnp".TaskReport;
using import "stream.capnp".Advance;
using import "stream.capnp".Advanced;
using import "stream.capnp".Events;
using import "stream.capnp".Feed;
using import "stream.capnp".Shard;
using import "stream.capnp".Stream;
using import "stream.capnp".StreamChange;

enum Role {
  client @0;
  planner @1;
  partition @2;
  mapper @3;
  reducer @4;
  imdc @5;
  streams @6;
}

struct Address {
  node @0 :UInt32;
  role @1 :Role;
  index @2 :UInt64;  # For a client its session, and for a planner its job.
}

struct Error {
  kind @0 :UInt8;
  cause @1 :Text;
  remedy @2 :Text;
  location @3 :Location;
}

struct Envelope {
  version @0 :UInt16;
  from @1 :Address;
  to @2 :Address;
  job @3 :UInt64;
  inTransaction @47 :Bool;  # With "finished" and "failed": the session has one open.

  union {
    # Between a client and its planner.
    execute @4 :Execute;
    pull @5 :Void;            # Credit for one "rows".
    started @6 :List(Field);  # The statement has a result, with these columns.
    rows @7 :Void;            # A frame for each batch.
    finished @8 :Void;
    failed @9 :Error;

    # Between a planner and the actors that run its tasks.
    run @10 :Task;            # One frame: the stage.
    abort @11 :UInt32;        # Stop the job's attempts up to this one, and drop their pieces. Clients send it too.
    done @12 :TaskReport;
    taskFailed @13 :TaskFailed;  # To a runner: give that one attempt up.
    nodeLost @14 :NodeLost;

    # With a partition actor.
    store @15 :Store;         # A frame for each piece.
    stored @16 :Void;         # Credit for one "store".
    fetch @17 :Fetch;
    pieces @18 :Pieces;       # A frame for each piece.
    release @19 :UInt32;      # Forget the pieces of a stage.
    forget @20 :Bool;         # Forget the job; if true, also the mappings of deleted files.

    # With an IMDC actor, which also answers "fetch".
    hand @21 :Hold;           # To a partition actor, which passes the pieces on in a "hold".
    hold @22 :Hold;           # A frame for each piece.
    held @23 :Held;           # To the planner.
    drop @24 :List(UInt64);

    # To the stream actor, which answers each with "taken".
    change @25 :StreamChange;
    events @26 :Events;       # One frame, or none.
    subscribe @27 :Subscribe;
    taken @28 :Outcome;

    # To a client.
    progress @48 :Float32;    # The share of a long statement's work that is done.
    profile @49 :Data;        # A Profile message for each job, if the statement asked.
    feed @29 :Feed;
    subscribing @30 :Stream;  # The statement is a SUBSCRIBE, which the client carries out.
    unsubscribing @31 :Text;
    delivery @32 :Delivery;   # A frame for each stream and, for several, one of whose turn each row is.
    delivered @33 :Outcome;   # The answer to that.

    # Between the stream actor and the partition actors. The job is the epoch.
    install @34 :Shard;       # A frame for the query, and the frames of its saved state, if any.
    advance @35 :Advance;
    advanced @36 :Advanced;
    save @37 :Shard;
    saved @38 :Shard;         # The frames of its state.
    shardFailed @39 :ShardFailed;
    uninstall @40 :Shard;

    # Between the processes of a cluster.
    link @41 :Data;           # For the transports themselves.
    nodeJoined @42 :UInt32;   # To the planners and the stream actor; the roster has the rest.
    clientLeft @43 :UInt64;   # A session, to the stream actor.
    library @44 :Text;        # The content hash of a plugin, which the one frame holds.
    wantLibrary @45 :Text;
    checkpoint @46 :Void;     # To the stream actor, before a stop. It answers "taken".
  }

  struct Outcome {
  error @0 :Error;
}

struct Subscribe {
  stream @0 :Text;
  session @1 :UInt64;
  ends @2 :Bool;
}

struct Delivery {
  streams @0 :List(Text);
  error @1 :Error;  # Instead of rows: a query has failed with no writer to tell.
}

struct ShardFailed {
  shard @0 :Shard;
  error @1 :Error;
}

struct Hold {
    ids @0 :List(UInt64);
    allowance @1 :UInt64;
    pieces @2 :List(PieceRef);
    spilled @3 :List(Bool);
    error @4 :Error;
  }

  struct Held {
    spilled @0 :List(UInt64);
    error @1 :Error;
  }

  struct Execute {
    text @0 :Text;
    origin @1 :Location;
    parameters @2 :List(Parameter);
    appended @3 :List(Field);  # If set, the text names a table and the one frame holds its new rows.
    profiles @4 :Bool;

    struct Parameter {
      name @0 :Text;
      value @1 :Text;
      typed @2 :Data;  # If set, a batch of one value, in the place of the text.
    }
  }

  struct TaskFailed {
    id @0 :TaskId;
    error @1 :Error;
  }

  struct NodeLost {
    node @0 :UInt32;
    why @1 :Text;
    crash @2 :TaskFailed;  # Set if a plugin ended the node, in this task.
  }

  struct Store {
    id @0 :TaskId;
    firstIndex @1 :UInt32;
    fillsImdc @4 :Bool;
    allowance @3 :UInt64;   # Of such a fill.
    report @2 :TaskReport;  # On a task's last "store": to be passed on once its pieces are held.
  }

  struct Fetch {
    ticket @0 :UInt64;
    pieces @1 :List(PieceRef);
    last @2 :Bool;  # Nobody else will ask for them.
  }

  struct Pieces {
    ticket @0 :UInt64;  # That of the "fetch".
    error @1 :Error;
  }
}
