#define FAR 1000.0f

typedef struct {
  float3 origin, direction;
} Ray;

typedef struct {
  float3 centre;
  float radius;
} Sphere;

bool intersect(const Ray* ray, Sphere sphere, float* depth) {
  float3 offset = sphere.centre - ray->origin;
  float a = dot(ray->direction, ray->direction);
  float b = dot(ray->direction, offset);
  float discriminant = b * b - a * (dot(offset, offset) - sphere.radius * sphere.radius);
  if (discriminant < 0.0f) return false;
  *depth = (b - sqrt(discriminant)) / a;
  return true;
}

__kernel void cast_rays(int count, int sphere_count, __global const Ray* rays,
                        __global const Sphere* spheres, __global float* depths) {
  int i = get_global_id(0);
  if (i >= count) return;
  Ray ray = rays[i];
  float nearest = FAR;
  for (int k = 0; k < sphere_count; k++) {
    float depth;
    if (intersect(&ray, spheres[k], &depth) && depth < nearest) nearest = depth;
  }
  depths[i] = nearest;
}
