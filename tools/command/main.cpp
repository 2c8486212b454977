#include <unistd.h>

#include <cmath>
#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <weft/version.hpp>
#include <weft/worker.hpp>

#include "cluster.hpp"
#include "plugin.hpp"
#include "run.hpp"
#include "shell/shell.hpp"

namespace weft::command {
namespace {

CLI::Validator named_folder() {
  return {
      [](const std::string& folder) { return folder.empty() ? "the folder's name is empty" : ""; },
      ""};
}

CLI::Validator endpoint() {
  return {[](const std::string& text) {
            try {
              check_endpoint(text);
              return std::string();
            } catch (const Error& failure) {
              return std::string(failure.what());
            }
          },
          "ENDPOINT"};
}

template <class Target>
CLI::Option* describe_folder(CLI::App& command, const std::string& name, Target& folder,
                             const std::string& meaning) {
  return command.add_option(name, folder, meaning)->type_name("DIR")->check(named_folder());
}

CLI::Option* describe_keys(CLI::App& command, std::filesystem::path& keys) {
  return describe_folder(command, "--keys", keys,
                         "The keys; $WEFT_KEYS or ~/.config/weft/keys by default");
}

void describe_seconds(CLI::App& command, const std::string& name, std::chrono::milliseconds& span,
                      double least, const std::string& meaning) {
  using Seconds = std::chrono::duration<double>;
  const auto set = [&span, name, least](double seconds) {
    if (std::isnan(seconds) || seconds < least || seconds > 86'400)
      throw CLI::ValidationError(name, fmt::format("expected {} to 86400 seconds", least));
    span = std::chrono::round<std::chrono::milliseconds>(Seconds(seconds));
  };
  command
      .add_option_function<double>(name, set,
                                   fmt::format("{}; {} by default", meaning, Seconds(span).count()))
      ->type_name("SECONDS");
}

void describe_size(CLI::App& command, const std::string& name, uint64_t& bytes,
                   const std::string& meaning) {
  command.add_option(name, bytes, meaning)
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(uint64_t{1} << 20, UINT64_MAX).description(""))
      ->type_name("SIZE");
}

void describe_resources(CLI::App& command, unsigned& threads, uint64_t& memory_bytes) {
  command.add_option("--threads", threads, "Threads in each process that runs tasks")
      ->check(CLI::Range(1, 1024));
  describe_size(command, "--memory", memory_bytes, "The memory limit, such as 4GB");
}

void describe_node(CLI::App& command, Options& options) {
  options.worker_program = std::filesystem::read_symlink("/proc/self/exe");
  describe_folder(command, "--data", options.data,
                  "The data folder; without it the database is temporary");
  command.add_option("--segments", options.segments, "Where a new data folder keeps its rows")
      ->type_name("URI");
  command.add_option("--workers", options.workers, "Run tasks in this many worker processes")
      ->check(CLI::Range(0, 256));
  describe_resources(command, options.threads, options.memory_bytes);
}

void describe_serve(CLI::App& command, ServerOptions& options) {
  describe_node(command, options.node);
  command.add_option("--listen", options.listen, "Where clients and workers reach it")
      ->check(endpoint())
      ->capture_default_str();
  describe_keys(command, options.keys);
  command
      .add_option("--allow", options.allow,
                  "A folder or s3://BUCKET/PREFIX whose files statements may use; none by default")
      ->check(CLI::Validator(
          [](std::string& folder) {
            return folder.starts_with("s3://") ? "" : CLI::ExistingDirectory(folder);
          },
          ""))
      ->type_name("DIR")
      ->allow_extra_args(false);
  describe_seconds(command, "--worker-wait", options.worker_wait, 0,
                   "How long a job waits when there is no worker");
  describe_seconds(command, "--lost-after", options.lost_after, 0.05,
                   "The silence after which a worker or client is given up");
  describe_seconds(command, "--stop-wait", options.stop_wait, 0,
                   "How long statements may run on after SIGTERM");
}

void describe_worker(CLI::App& command, WorkerOptions& options) {
  command.add_option("--join", options.join, "The server")->check(endpoint())->required();
  command.add_option("--listen", options.listen, "Where other workers reach it")->check(endpoint());
  describe_keys(command, options.keys);
  describe_folder(command, "--scratch", options.scratch, "For spills and cached segments");
  describe_size(command, "--cache", options.cache_bytes, "The room for cached segments");
  describe_resources(command, options.threads, options.memory_bytes);
}

void describe_session(CLI::App& command, RunRequest& request) {
  const auto set_parameters = [&request](const std::vector<std::string>& assignments) {
    for (const std::string& assignment : assignments) {
      const size_t equals = assignment.find('=');
      if (equals == 0 || equals == std::string::npos)
        throw CLI::ValidationError("--set", "expected NAME=VALUE, but got " + assignment);
      request.parameters.emplace_back(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
  };
  describe_node(command, request.options);
  CLI::Option* connect =
      command
          .add_option_function<std::string>(
              "--connect", [&request](const std::string& server) { request.server = server; },
              "Run the statements on this server")
          ->check(endpoint())
          ->excludes("--data", "--segments", "--threads", "--workers", "--memory");
  describe_keys(command, request.connection.keys)->needs(connect);
  command
      .add_option_function<std::string>(
          "--format",
          [&request](const std::string& name) { request.format = format_names().at(name); },
          "How rows are written; table by default")
      ->check(CLI::IsMember(format_names()));
  command
      .add_option_function<std::vector<std::string>>("--set", set_parameters, "Give $NAME a value")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--timer", request.timer, "Write each statement's time to standard error");
}

void describe_run(CLI::App& command, RunRequest& request) {
  CLI::Option* file =
      command.add_option("FILE", request.file, "The script, or - for standard input");
  command
      .add_option_function<std::string>(
          "-c", [&request](const std::string& text) { request.text = text; }, "The script itself")
      ->excludes(file);
  describe_session(command, request);
  command.add_option("--profile", request.profile, "Write a web page of where the time went")
      ->type_name("FILE");
  command.add_flag("--follow", request.follow,
                   "After the script, keep printing what it subscribed to");
}

int dispatch(int count, char** arguments) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then an error like a full disk.
  if (count > 1 && arguments[1] == local_worker_command)
    run_local_worker(std::vector<std::string>(arguments + 2, arguments + count));
  if (count == 2 && arguments[1] == plugin_process_command) run_plugin_process();

  CLI::App app("Weft lines up the partitions of tables, and runs a function on each aligned group.",
               "weft");
  app.require_subcommand(1);
  app.set_version_flag("--version", fmt::format("weft {}", weft::version));
  RunRequest request;
  CLI::App* run_command = app.add_subcommand("run", "Run a script");
  describe_run(*run_command, request);
  describe_session(*app.add_subcommand("shell", "Enter statements at a prompt"), request);
  ServerOptions server;
  describe_serve(*app.add_subcommand("serve", "Serve a database to clients and workers"), server);
  WorkerOptions worker;
  describe_worker(*app.add_subcommand("worker", "Run the tasks of a server"), worker);
  std::filesystem::path path;
  std::string role;
  CLI::App* keygen = app.add_subcommand("keygen", "Make and authorise a client's or worker's key");
  keygen->add_option("ROLE", role)->check(CLI::IsMember({"client", "worker"}))->required();
  describe_folder(*keygen, "DIR", path, "Where the new key goes")->required();
  describe_keys(*keygen, server.keys);
  CLI::App* plugin =
      app.add_subcommand("plugin", "Make, build or inspect a plugin")->require_subcommand(1);
  plugin->add_subcommand("new", "Write a working plugin to start from")
      ->add_option("DIR", path)
      ->required();
  plugin->add_subcommand("build", "Build a plugin into DIR/build")
      ->add_option("DIR", path)
      ->required();
  plugin->add_subcommand("inspect", "List the functions of a plugin")
      ->add_option("LIBRARY", path)
      ->required();
  try {
    app.parse(count, arguments);
    if (*run_command && run_command->count("FILE") == 0 && !request.text && isatty(STDIN_FILENO))
      throw CLI::RequiredError("A FILE, - or -c TEXT");
  } catch (const CLI::ParseError& failure) {
    if (app.exit(failure) == 0) return 0;
    if (app.get_subcommands().empty()) std::cerr << '\n' << app.help();
    return wrong_call;
  }
  if (app.got_subcommand("shell")) return shell(request);
  if (app.got_subcommand("serve")) return serve(server);
  if (app.got_subcommand("worker")) return work(worker);
  if (*keygen) {
    make_key(role == "client" ? KeyRole::client : KeyRole::worker, path, server.keys);
    return 0;
  }
  if (plugin->got_subcommand("new")) return new_plugin(path);
  if (plugin->got_subcommand("build")) return build_plugin(path);
  return plugin->got_subcommand("inspect") ? inspect_plugin(path) : run(request);
}

}  // namespace
}  // namespace weft::command

int main(int count, char** arguments) {
  try {
    return weft::command::dispatch(count, arguments);
  } catch (const std::exception& failure) {
    std::cerr << "weft: " << failure.what() << '\n';
    return weft::command::failed_statement;
  }
}
