__kernel void binary_search(int count, __global const uint* sorted, __global const uint* keys,
                            __global int* places) {
  uint key = keys[get_global_id(0)];
  int low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  places[get_global_id(0)] = low;
}
