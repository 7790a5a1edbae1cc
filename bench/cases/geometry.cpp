#include <numbers>

#include "cases/cases.hpp"

namespace plait::bench {
namespace {

Workload haversine(Session& s) {
  constexpr float latitude = 48.86F, longitude = 2.35F;
  const int n = s.size(3000, 300'000, 10'000'000, 16'000'000);
  const auto places = s.input<float>(2 * n, -80, 80), distances = s.output<float>(n);
  return {s.launch("haversine", {{n}}, cl_float2{{latitude, longitude}}, places, distances),
          expect(s, distances, 1e-3, [=](int i) {
            constexpr double radian = std::numbers::pi / 180;
            const double from = latitude * radian, to = places[2 * i] * radian;
            const double turn = std::cos((places[2 * i + 1] - double{longitude}) * radian);
            return 6371 *
                   std::acos(std::sin(from) * std::sin(to) + std::cos(from) * std::cos(to) * turn);
          })};
}

// Coordinates are whole numbers, so that rounding cannot decide whether a ray grazes a sphere.
Workload cast_rays(Session& s) {
  struct Ray {
    cl_float3 origin, direction;
  };
  struct Sphere {
    cl_float3 centre;
    cl_float radius;
  };
  constexpr int sphere_count = 24;
  constexpr double far = 1000;
  const int n = s.size(1000, 100'000, 3'000'000, 8'000'000);
  const auto point = [&](int reach, int depth) {
    const std::vector<int> at = s.random<int>(3, -reach, reach);
    return cl_float3{{1.0F * at[0], 1.0F * at[1], 1.0F * (at[2] + depth)}};
  };
  std::vector<Ray> all_rays(n);
  for (Ray& ray : all_rays) ray = {point(8, -40), point(4, 12)};
  std::vector<Sphere> all_spheres(sphere_count);
  for (Sphere& sphere : all_spheres) sphere = {point(16, 0), 1.0F * s.random<int>(1, 1, 4)[0]};
  const auto rays = s.input(std::move(all_rays));
  const auto spheres = s.input(all_spheres);
  const auto depths = s.output<float>(n);
  const auto depth = [=](const Ray& ray, const Sphere& sphere) {
    const auto offset = [&](int k) { return sphere.centre.s[k] - ray.origin.s[k]; };
    const double a = sum(0, 3, [&](int k) { return ray.direction.s[k] * ray.direction.s[k]; });
    const double b = sum(0, 3, [&](int k) { return ray.direction.s[k] * offset(k); });
    const double c =
        sum(0, 3, [&](int k) { return offset(k) * offset(k); }) - sphere.radius * sphere.radius;
    return b * b < a * c ? far : (b - std::sqrt(b * b - a * c)) / a;
  };
  return {s.launch("cast_rays", {{n}, {64}}, n, sphere_count, rays, spheres, depths),
          expect(s, depths, 1e-5, [=](int i) {
            double nearest = far;
            for (const Sphere& sphere : *spheres.host)
              nearest = std::min(nearest, depth(rays[i], sphere));
            return nearest;
          })};
}

}  // namespace

std::vector<Case> geometry_cases() {
  return {{"haversine", haversine}, {"cast_rays", cast_rays}};
}

}  // namespace plait::bench
