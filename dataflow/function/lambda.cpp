#include "dataflow/function/lambda.hpp"

#include <map>
#include <mutex>

#include <weft/error.hpp>

namespace weft {
namespace {

struct Registry {
  std::mutex mutex;
  uint64_t last_id = 0;
  std::map<uint64_t, std::weak_ptr<const Lambda>> lambdas;
};

Registry& registry() {
  static Registry all;
  return all;
}

}  // namespace

std::shared_ptr<const Lambda> Lambda::make(Body body) {
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  std::erase_if(all.lambdas, [](const auto& entry) { return entry.second.expired(); });
  auto lambda = std::make_shared<const Lambda>(Lambda{++all.last_id, std::move(body)});
  all.lambdas[lambda->id] = lambda;
  return lambda;
}

std::shared_ptr<const Lambda> Lambda::find(uint64_t id) {
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  if (auto lambda = all.lambdas[id].lock()) return lambda;
  throw Error(ErrorKind::usage, "a lambda cannot run in a worker process",
              "open the session without workers, or make the function a plugin");
}

}  // namespace weft
