#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <weft/plugin.hpp>

#include "plugins/bundled/bundled.hpp"

namespace weft::bundled {
namespace {

constexpr size_t block = 32;
using Block = std::array<double, block>;

/// For each point of a block, given dimension by dimension, the first of the centres that is
/// nearest; or -1 if no distance is finite. Each lane adds in the same order on any processor.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__clang__)
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
Block nearest_centres(std::span<const Block> points, std::span<const double> centres) {
  Block least;
  Block nearest;
  least.fill(std::numeric_limits<double>::infinity());
  nearest.fill(-1);
  for (size_t centre = 0; centre * points.size() < centres.size(); ++centre) {
    Block distance{};
    for (size_t d = 0; d < points.size(); ++d) {
      const double at = centres[centre * points.size() + d];
      for (size_t i = 0; i < block; ++i) distance[i] += (points[d][i] - at) * (points[d][i] - at);
    }
    for (size_t i = 0; i < block; ++i) {
      nearest[i] = distance[i] < least[i] ? static_cast<double>(centre) : nearest[i];
      least[i] = distance[i] < least[i] ? distance[i] : least[i];
    }
  }
  return nearest;
}

class KmeansStep {
 public:
  explicit KmeansStep(Contract& contract) {
    if (contract.input_count() != 2)
      throw std::invalid_argument("it needs two inputs: the points and the centres");
    const Input points = contract.input(0);
    const Input centres = contract.input(1);
    const auto id_clause = contract.optional_clause("ID");
    const InputColumn id =
        id_clause ? centres.find(id_clause->single_value()) : centres.schema().front();
    std::vector<std::string> names;
    if (const auto clause = contract.optional_clause("COLUMNS")) {
      for (const ClauseValue& value : clause->values()) names.push_back(value.text());
    } else {
      for (const InputColumn& column : centres.schema()) {
        if (column.index != id.index) names.push_back(column.name);
      }
    }
    if (names.empty()) throw std::invalid_argument("the centres need a column besides their id");
    Output output = Output().with(id, id.name).with<int64_t>("points");
    for (const std::string& name : names) {
      of_points_.push_back(points.column<double>(name));
      of_centres_.push_back(centres.column<double>(name));
      output += Output().with<double>(name);
    }
    points.takes_any_rows();
    contract.set_output(output);
    contract.complete();
  }

  void operate_on_multiple_inputs(Inputs inputs, Emitter& out) const {
    const size_t dimensions = of_points_.size();
    std::vector<double> centres;
    for (const Row centre : inputs[1]) {
      for (const auto column : of_centres_) centres.push_back(centre[column].value_or(NAN));
    }
    std::vector<double> sums(centres.size());
    std::vector<int64_t> counts(inputs[1].size());
    std::vector<Block> points(dimensions);
    for (const Chunk chunk : inputs[0].chunks()) {
      for (size_t first = 0; first < chunk.size(); first += block) {
        const size_t count = load(chunk, first, points);
        const Block nearest = nearest_centres(points, centres);
        for (size_t i = 0; i < count; ++i) {
          if (nearest[i] < 0) continue;
          const auto centre = static_cast<size_t>(static_cast<int32_t>(nearest[i]));
          ++counts[centre];
          for (size_t d = 0; d < dimensions; ++d) sums[centre * dimensions + d] += points[d][i];
        }
      }
    }
    for (size_t centre = 0; centre < counts.size(); ++centre) {
      if (counts[centre] == 0) continue;
      out.add(inputs[1][centre]);
      out.add(counts[centre]);
      for (size_t d = 0; d < dimensions; ++d) out.add(sums[centre * dimensions + d]);
      out.end_row();
    }
  }

 private:
  /// Copies the next block of points, with NaN for NULL, and returns how many there are.
  size_t load(const Chunk& chunk, size_t first, std::vector<Block>& points) const {
    const size_t count = std::min(block, chunk.size() - first);
    for (size_t d = 0; d < points.size(); ++d) {
      std::copy_n(chunk.values(of_points_[d]).data() + first, count, points[d].data());
      for (size_t i = 0; chunk.may_have_nulls(of_points_[d]) && i < count; ++i) {
        if (chunk.is_null(of_points_[d], first + i)) points[d][i] = NAN;
      }
    }
    return count;
  }

  std::vector<Column<double>> of_points_;
  std::vector<Column<double>> of_centres_;
};

}  // namespace

WeftFunction kmeans_step() {
  return function<KmeansStep>("kmeans_step",
                              "kmeans_step(ON points ON centres DIMENSION [ID('c')] [COLUMNS('x', "
                              "...)]): partial counts and sums "
                              "of the points nearest to each centre, to be added up by centre.");
}

}  // namespace weft::bundled
