#define UNSEEN -1

__kernel void start_at(int source, __global int* levels) {
  int node = get_global_id(0);
  levels[node] = node == source ? 0 : UNSEEN;
}

// Work-items that reach the same node all write the same level.
__kernel void expand(int count, int level, __global const int* starts, __global const int* targets,
                     __global int* levels) {
  int node = get_global_id(0);
  if (node >= count || levels[node] != level) return;
  for (int k = starts[node]; k < starts[node + 1]; k++) {
    if (levels[targets[k]] == UNSEEN) levels[targets[k]] = level + 1;
  }
}
