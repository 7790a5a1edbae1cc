// Kilometres over the Earth, between places given as latitude and longitude in degrees.
__kernel void haversine(float2 home, __global const float2* places, __global float* distances) {
  int i = get_global_id(0);
  float2 step = radians(places[i] - home);
  float north = sin(0.5f * step.x), east = sin(0.5f * step.y);
  float a = north * north + cos(radians(home.x)) * cos(radians(places[i].x)) * east * east;
  distances[i] = 2.0f * 6371.0f * atan2(sqrt(a), sqrt(1.0f - a));
}
