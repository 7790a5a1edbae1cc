// Finds each point's nearest centre. Points are stored feature by feature.
__kernel void kmeans(int count, int features, int clusters, __global const float* points,
                     __global const float* centres, __global int* labels) {
  int i = get_global_id(0);
  if (i >= count) return;
  float best = FLT_MAX;
  int label = 0;
  for (int c = 0; c < clusters; c++) {
    float squared = 0.0f;
    for (int f = 0; f < features; f++) {
      float d = points[f * count + i] - centres[c * features + f];
      squared += d * d;
    }
    if (squared < best) {
      best = squared;
      label = c;
    }
  }
  labels[i] = label;
}
