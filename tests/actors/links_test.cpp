#include <sys/stat.h>

#include <future>
#include <random>

#include <boost/test/unit_test.hpp>
#include <capnp/any.h>
#include <zmq.hpp>

#include "actors/client_gate.hpp"
#include "actors/endpoint.hpp"
#include "actors/keys.hpp"
#include "actors/link.hpp"
#include "codecs/errors.hpp"
#include "tests/support/server.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using Builder = wire::Envelope::Builder;

std::string text_of(const Bytes& bytes) { return std::string(view(as_data(bytes))); }
Bytes bytes_from(std::string_view text) { return copy_bytes(as_data(text)); }

std::string random_text(std::mt19937& random, size_t size) {
  std::string text(size, 0);
  for (char& each : text) each = static_cast<char>(random());
  return text;
}

template <class Work>
std::string cause_of(const Work& work) {
  try {
    work();
  } catch (const Error& failure) {
    return failure.cause();
  }
  return "no error";
}

Envelope hello() {
  return link_envelope([](wire::Link::Builder out) { out.setClientHello(); });
}

Envelope worker_hello() {
  return link_envelope([](wire::Link::Builder out) { out.initWorkerHello().setThreads(1); });
}

std::string packet_of(const Envelope& envelope) { return text_of(packets_of(envelope).at(0)); }

std::string with_prefix(std::string packet, const std::function<void(PacketPrefix&)>& change) {
  PacketPrefix prefix;
  std::memcpy(&prefix, packet.data(), sizeof prefix);
  change(prefix);
  std::memcpy(packet.data(), &prefix, sizeof prefix);
  return packet;
}

/// A connection on which a test says what it likes.
class RawCaller {
 public:
  RawCaller(const std::string& endpoint, const std::optional<Credentials>& keys) {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::rcvtimeo, 60'000);
    socket_.set(zmq::sockopt::reconnect_ivl, 3'600'000);
    if (keys) {
      socket_.set(zmq::sockopt::curve_serverkey, keys->listener_key);
      socket_.set(zmq::sockopt::curve_publickey, keys->own.public_key);
      socket_.set(zmq::sockopt::curve_secretkey, keys->own.secret_key);
    }
    socket_.connect(endpoint);
  }
  RawCaller(const ServerProcess& server, KeyRole role)
      : RawCaller(server.endpoint(), KeyFolder(server.keys()).credentials(role)) {}

  void send(std::string_view packet) { socket_.send(zmq::buffer(packet), zmq::send_flags::none); }
  void send(const Envelope& envelope) { send(packet_of(envelope)); }

  Message<wire::Link> next_link() {
    for (zmq::message_t packet;;) {
      BOOST_REQUIRE(socket_.recv(packet).has_value());
      const auto envelope = assembler_.take({packet.data<uint8_t>(), packet.size()}, SIZE_MAX);
      if (envelope && (*envelope)->isLink()) return read_link(*envelope);
    }
  }

  std::string dismissal() {
    for (;;) {
      if (const auto link = next_link(); link->isDismissal()) return link->getDismissal().getWhy();
    }
  }

 private:
  zmq::context_t context_;
  zmq::socket_t socket_{context_, zmq::socket_type::dealer};
  Assembler assembler_;
};

struct Served {
  void check_it_carries_on() const {
    Session session = server.connect();
    BOOST_TEST(answer(session, "SELECT 6 * 7") == "42");
  }

  ServerProcess server;
};

constexpr uint64_t job = uint64_t{7} << 32 | 1;

template <class Fill>
Envelope from_seven(Address to, uint64_t of_job, const Fill& fill) {
  return Envelope::build(client_of(7), to, of_job, fill);
}

Envelope execute(uint64_t of_job) {
  return from_seven(planner_of(of_job), of_job, [](Builder out) { out.initExecute(); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(links_test)

BOOST_AUTO_TEST_CASE(frames_of_any_size_arrive_whole_and_aligned) {
  std::mt19937 random(1);
  std::vector<Bytes> frames;
  for (const size_t size : {0, 1, 16, 32'767, 32'768, 0, 1 << 20, (2 << 20) + 5, 3})
    frames.push_back(bytes_from(random_text(random, size)));
  for (int i = 0; i < 40'000; ++i) frames.push_back(bytes_from(random_text(random, i % 20)));
  const Envelope sent = Envelope::build({}, {}, 9, [](Builder out) { out.setRows(); }, frames);
  Assembler assembler;
  std::optional<Envelope> received;
  for (const Bytes& packet : packets_of(sent)) {
    BOOST_REQUIRE(!received && packet.size <= most_packet_bytes);
    BOOST_REQUIRE(!assembler.take({}, SIZE_MAX));
    received = assembler.take(packet.span(), SIZE_MAX);
  }
  BOOST_REQUIRE(received);
  BOOST_TEST(received->job() == 9U);
  BOOST_TEST(std::ranges::equal(received->frames(), frames, {}, text_of, text_of));
  BOOST_TEST(std::ranges::all_of(received->frames(), [](const Bytes& frame) {
    return frame.size == 0 || frame.aligned().data == frame.data;
  }));
}

BOOST_AUTO_TEST_CASE(a_damaged_head_is_refused_or_can_be_read_in_full) {
  const std::string whole = packet_of(from_seven(
      stream_actor, job, [](Builder out) { out.initEvents().initStreams(2).set(1, "trades"); }));
  size_t refused = 0;
  for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string packet = whole;
    packet[bit / 8] = static_cast<char>(packet[bit / 8] ^ 1 << bit % 8);
    std::optional<Envelope> taken;
    try {
      taken = Assembler().take(bytes_from(packet).span(), 1 << 20);
    } catch (const Error& failure) {
      BOOST_REQUIRE(failure.kind() == ErrorKind::damaged);
      ++refused;
    }
    if (!taken) continue;
    BOOST_REQUIRE_NO_THROW((taken->from(), taken->to()));
    if ((*taken)->isEvents())
      BOOST_REQUIRE_NO_THROW(read_strings((*taken)->getEvents().getStreams()));
  }
  BOOST_TEST(refused > 100U);
}

BOOST_AUTO_TEST_CASE(a_head_may_not_claim_more_elements_than_its_bytes_could_hold) {
  const auto with_fields = [](unsigned count, uint16_t words_each) {
    return Envelope::build(planner_of(1), client_of(1), 1, [&](wire::Envelope::Builder out) {
      out.initStarted(0);
      auto body = capnp::AnyStruct::Builder(kj::cp(out)).getPointerSection()[2];
      body.initAsListOfAnyStruct(words_each, 0, count);
    });
  };
  const auto received = [](const Envelope& sent) {
    return Assembler().take(packets_of(sent).at(0).span(), SIZE_MAX).value();
  };
  BOOST_TEST(received(with_fields(1'000, 1))->getStarted().size() == 1'000U);
  const Envelope hollow = with_fields(100'000'000, 0);
  BOOST_TEST(hollow.head().size < 200U);
  CHECK_CONTAINS(cause_of([&] { received(hollow); }), "malformed");
}

BOOST_AUTO_TEST_CASE(a_client_speaks_only_for_itself_and_within_its_credit) {
  const auto refusal = [](const std::vector<Envelope>& sent) {
    ClientGate gate(7);
    for (size_t i = 0; i + 1 < sent.size(); ++i) BOOST_REQUIRE(gate.admits(sent[i]));
    return cause_of([&] { gate.admits(sent.back()); });
  };
  const auto pull = [](Builder out) { out.setPull(); };
  const auto events = [](Builder out) { out.initEvents(); };
  CHECK_CONTAINS(refusal({Envelope::build(client_of(8), planner_of(job), job, pull)}), "another");
  CHECK_CONTAINS(refusal({execute(uint64_t{8} << 32 | 1)}), "another session");
  CHECK_CONTAINS(refusal({execute(job), execute(job)}), "another was running");
  CHECK_CONTAINS(refusal({execute(job), execute(job + 1)}), "another was running");
  for (const Address to : {planner_of(job), planner_of(job + 1), stream_actor, partition_of(1)}) {
    CHECK_CONTAINS(refusal({from_seven(to, job, [](Builder out) { out.initChange(); })}),
                   "not a client's");
  }
  CHECK_CONTAINS(refusal({from_seven(stream_actor, job,
                                     [](Builder out) { out.initSubscribe().setSession(8); })}),
                 "another session");
  CHECK_CONTAINS(refusal({from_seven(stream_actor, 0, [](Builder out) { out.initDelivered(); })}),
                 "not made");
  CHECK_CONTAINS(
      refusal({from_seven(stream_actor, job, events), from_seven(stream_actor, job + 1, events)}),
      "before the last had ended");
  CHECK_CONTAINS(refusal(std::vector(1'025, from_seven(stream_actor, job, events))),
                 "did not wait");
  std::vector pulls(10, from_seven(planner_of(job), job, pull));
  pulls[0] = execute(job);
  CHECK_CONTAINS(refusal(pulls), "too many rows");
}

BOOST_AUTO_TEST_CASE(endpoints_are_read_with_or_without_their_scheme) {
  BOOST_TEST(Endpoint::parse("node-3:80").text() == "tcp://node-3:80");
  BOOST_TEST(Endpoint::parse("tcp://*:*").text() == "tcp://0.0.0.0:0");
  BOOST_TEST(Endpoint::parse("[::1]:7411").text() == "tcp://[::1]:7411");
  for (const char* text : {"", "host", "host:", ":1", "host:65536", "host:1x", "ipc://a:1"})
    CHECK_CONTAINS(cause_of([&] { Endpoint::parse(text); }), "is not an endpoint");
}

BOOST_AUTO_TEST_CASE(servers_that_start_together_make_one_private_set_of_keys) {
  const TemporaryFolder folder;
  const KeyFolder keys(folder.path() / "a/keys");
  std::vector<std::future<KeyPair>> made;
  for (int i = 0; i < 8; ++i)
    made.push_back(std::async(std::launch::async, [&] { return keys.server_keys(); }));
  for (auto& each : made) BOOST_TEST(each.get().secret_key == keys.server_keys().secret_key);
  size_t files = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder.path() / "a")) {
    files += entry.is_regular_file();
    BOOST_TEST(static_cast<int>(entry.status().permissions()) ==
               (entry.is_directory() ? 0700 : 0600));
  }
  BOOST_TEST(files == 6U);
  chmod((keys.path() / "client.secret").c_str(), 0644);
  CHECK_CONTAINS(cause_of([&] { keys.credentials(KeyRole::client); }), "open to other users");
}

BOOST_FIXTURE_TEST_CASE(a_key_counts_from_when_it_is_made_until_it_is_removed, Served) {
  const TemporaryFolder folder;
  const Command keygen{built_program("weft"), "keygen", "client",
                       folder.path(),         "--keys", server.keys()};
  BOOST_TEST(Process(keygen).wait().status == 0);
  CHECK_CONTAINS(Process(keygen).wait().err, "already");
  BOOST_TEST(!fs::exists(folder.path() / "server.secret"));
  const auto connect = [&] { return Session::connect(server.endpoint(), {folder.path()}); };
  Session session = connect();
  BOOST_TEST(answer(session, "SELECT 1") == "1");
  for (const auto& entry : fs::directory_iterator(server.keys() / "clients")) {
    if (contents_of(entry).starts_with(folder.path().native())) fs::remove(entry);
  }
  CHECK_CONTAINS(cause_of(connect), "has not authorised this key");
  server.await_log("its key is not authorised");
  check_it_carries_on();
}

BOOST_FIXTURE_TEST_CASE(the_keys_of_another_server_are_refused, Served) {
  const TemporaryFolder other;
  KeyFolder(other.path()).server_keys();
  CHECK_CONTAINS(cause_of([&] { Session::connect(server.endpoint(), {other.path()}); }),
                 "not the one that these keys are for");
  const Outcome worker = Process(server.worker({"--keys", other.path()})).wait();
  BOOST_TEST(worker.status == 1);
  CHECK_CONTAINS(worker.err, "not the one that these keys are for");
  server.await_log("a wrong key");
  check_it_carries_on();
}

BOOST_FIXTURE_TEST_CASE(a_key_has_one_role, Served) {
  const TemporaryFolder swapped;
  fs::copy(server.keys() / "server.public", swapped.path());
  fs::copy(server.keys() / "client.secret", swapped.path() / "worker.secret");
  fs::copy(server.keys() / "worker.secret", swapped.path() / "client.secret");
  const Outcome worker = Process(server.worker({"--keys", swapped.path()})).wait();
  BOOST_TEST(worker.status == 1);
  CHECK_CONTAINS(worker.err, "a client's key cannot join as a worker");
  CHECK_CONTAINS(cause_of([&] { Session::connect(server.endpoint(), {swapped.path()}); }),
                 "a worker's key cannot connect as a client");
  check_it_carries_on();
}

BOOST_FIXTURE_TEST_CASE(a_clients_key_does_not_reach_a_workers_socket, Served) {
  const auto worker = server.add_worker();
  RawCaller member(server, KeyRole::worker);
  member.send(worker_hello());
  const auto welcome = member.next_link();
  const auto peer = welcome->getWorkerWelcome().getPeers()[1];
  BOOST_REQUIRE(view(peer.getHost()) == "127.0.0.1");
  const RawCaller client(
      Endpoint{peer.getHost(), peer.getPort()}.text(),
      Credentials{KeyFolder(server.keys()).credentials(KeyRole::client).own, peer.getKey()});
  wait_until("it is refused", [&] { return count_of("not authorised", worker->err()) == 1; });
}

BOOST_FIXTURE_TEST_CASE(bad_frames_are_refused_and_logged, Served) {
  std::mt19937 random(2);
  const std::string good = packet_of(hello());
  const size_t head_at = sizeof(PacketPrefix) + 16;
  const std::vector<std::pair<std::string, std::string>> cases{
      {random_text(random, 300), "not a Weft message"},
      {with_prefix(good, [](auto& prefix) { prefix.version = 99; }), "protocol version 99, not 2"},
      {good.substr(0, 12), "cut short"},
      {with_prefix(good.substr(0, good.size() - 32), [](auto& prefix) { prefix.bytes -= 32; }),
       "cut short"},
      {good + "more", "longer than it said"},
      {with_prefix(good, [](auto& prefix) { prefix.bytes = 1 << 20; }), "the limit is 65536"},
      {good.substr(0, head_at) + random_text(random, good.size() - head_at), "malformed"},
      {packet_of(execute(job)), "did not begin with a greeting"}};
  for (const auto& [packet, why] : cases) {
    RawCaller caller(server, KeyRole::client);
    caller.send(packet);
    const std::string dismissal = caller.dismissal();
    CHECK_CONTAINS(dismissal, why);
    server.await_log("refused 127.0.0.1: " + dismissal);
  }
  check_it_carries_on();
}

BOOST_FIXTURE_TEST_CASE(an_oversized_frame_or_plain_text_ends_the_connection, Served) {
  RawCaller large(server, KeyRole::client);
  large.send(std::string(2 * most_packet_bytes, 'x'));
  server.await_log("ended before its greeting");
  const RawCaller plain(server.endpoint(), std::nullopt);
  server.await_log("ended before its greeting", 2);
  check_it_carries_on();
}

BOOST_FIXTURE_TEST_CASE(a_peer_that_speaks_out_of_its_role_is_dropped, Served) {
  RawCaller client(server, KeyRole::client);
  client.send(hello());
  BOOST_REQUIRE(client.next_link()->isClientWelcome());
  client.send(execute(job));
  CHECK_CONTAINS(client.dismissal(), "spoke as another");

  RawCaller worker(server, KeyRole::worker);
  worker.send(link_envelope([](wire::Link::Builder out) {
    out.initWorkerHello().setThreads(1);
    out.getWorkerHello().setHostName("a\nb\x1b[2J");
  }));
  const uint32_t id = worker.next_link()->getWorkerWelcome().getId();
  worker.send(Envelope::build(partition_of(id), planner_of(job), job,
                              [](Builder out) { out.initExecute(); }));
  CHECK_CONTAINS(worker.dismissal(), "not a worker's to send");
  server.await_log("worker 2 left");
  CHECK_CONTAINS(server.log(), R"(on a\x0ab\x1b[2J,)");
  check_it_carries_on();
}

BOOST_AUTO_TEST_CASE(a_flood_of_refusals_is_logged_in_part) {
  const ServerProcess server({"--workers", "0", "--lost-after", "3000"});
  for (int i = 0; i < 30; ++i) {
    RawCaller caller(server, KeyRole::client);
    caller.send("noise");
    caller.dismissal();
  }
  BOOST_TEST(count_of("refused", server.log()) == 20U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
