#include "cases/cases.hpp"

namespace plait::bench {
namespace {

// Of two float4 elements.
double squared_distance(const Array<float>& points, int a, int b) {
  return sum(0, 3, [&](int axis) {
    const double d = points[4 * a + axis] - points[4 * b + axis];
    return d * d;
  });
}

Workload nbody(Session& s) {
  constexpr float softening = 0.01F;
  const int group = 128, n = group * s.size(2, 16, 64, 528);
  const auto bodies = s.input<float>(4 * n, 0, 1);
  const auto out = s.output<float>(4 * n);
  const auto pull = [=](int i, int other) {
    const double r2 = squared_distance(bodies, i / 4, other) + softening;
    return (bodies[4 * other + i % 4] - bodies[i]) * bodies[4 * other + 3] / (r2 * std::sqrt(r2));
  };
  return {s.launch("nbody", {{n}, {group}, Groups::Fixed}, n, softening, bodies, out,
                   cl::Local(group * sizeof(cl_float4))),
          expect(s, out, n * 1e-6, [=](int i) {
            return i % 4 == 3 ? 0 : sum(0, n, [&](int other) { return pull(i, other); });
          })};
}

Workload lennard_jones(Session& s) {
  constexpr int reach = 32;
  constexpr float cutoff_squared = 9;
  const int side = s.size(8, 30, 90, 100), n = side * side * side;
  // A shaken lattice, on which distances are exact, so that rounding cannot move the cutoff.
  std::vector<float> places = s.random<float>(4 * n, 0, 16);
  for (int i = 0; i < 4 * n; ++i) {
    const std::array cell{i / 4 % side, i / 4 / side % side, i / 4 / side / side, 0};
    places[i] = 1.25F * cell[i % 4] + std::floor(places[i]) / 64;
  }
  std::vector<int> nearby = s.random<int>(n * reach, 0, 61);
  for (int k = 0; k < n * reach; ++k) {
    const int cell = nearby[k] + 63;  // In a cube of side five, after its centre.
    const int step = (cell / 25 - 2) * side * side + (cell / 5 % 5 - 2) * side + cell % 5 - 2;
    nearby[k] = (k % n + n + (k / n % 2 == 0 ? step : -step)) % n;
  }
  const auto positions = s.input(places);
  const auto neighbours = s.input(nearby);
  const auto forces = s.output<float>(4 * n);
  const auto push = [=](int i, int other) {
    const double r2 = squared_distance(positions, i / 4, other);
    if (i % 4 == 3 || r2 >= cutoff_squared) return 0.0;
    return (positions[i] - positions[4 * other + i % 4]) *
           (48 * std::pow(r2, -7) - 24 * std::pow(r2, -4));
  };
  return {s.launch("lennard_jones", {{n}, {128}}, n, reach, cutoff_squared, positions, neighbours,
                   forces),
          expect(s, forces, 1e-4, [=](int i) {
            return sum(0, reach, [&](int k) { return push(i, neighbours[k * n + i / 4]); });
          })};
}

Workload bounce(Session& s) {
  constexpr float dt = 0.01F;
  const int n = s.size(4000, 250'000, 4'000'000, 5'000'000);
  const auto in = s.input<float>(6 * n, -0.1, 1);
  const auto out = s.output<float>(6 * n);
  return {s.launch("bounce", {{n}, {256}}, n, dt, in, out), expect(s, out, 1e-6, [=](int i) {
            const int start = i / 6 * 6, axis = i % 3;
            const double speed = in[start + 3 + axis] - (axis == 1 ? 9.81 * dt : 0);
            const bool bounces = axis == 1 && in[start + 1] < 0;
            if (i % 6 < 3) return (in[i] + speed * dt) * (bounces ? -1 : 1);
            return speed * (bounces ? -0.8 : 1);
          })};
}

Workload kmeans(Session& s) {
  constexpr int features = 16, clusters = 20;
  const int n = s.size(1000, 50'000, 2'000'000, 2'000'000);
  // Whole numbers, so that distances are exact and ties break one way.
  const auto whole = [&](int count) {
    const std::vector<int> values = s.random<int>(count, 0, 100);
    return s.input(std::vector<float>(values.begin(), values.end()));
  };
  const auto points = whole(n * features), centres = whole(clusters * features);
  const auto labels = s.output<int>(n);
  return {s.launch("kmeans", {{n}, {256}}, n, features, clusters, points, centres, labels),
          expect(s, labels, 0, [=](int i) {
            std::array<double, clusters> distances;
            for (int c = 0; c < clusters; ++c) {
              distances[c] = sum(0, features, [&](int f) {
                return std::pow(points[f * n + i] - centres[c * features + f], 2);
              });
            }
            return std::ranges::min_element(distances) - distances.begin();
          })};
}

}  // namespace

std::vector<Case> particle_cases() {
  return {
      {"nbody", nbody}, {"lennard_jones", lennard_jones}, {"bounce", bounce}, {"kmeans", kmeans}};
}

}  // namespace plait::bench
