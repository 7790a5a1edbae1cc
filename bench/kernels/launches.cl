__kernel void empty(__global uint* unused) {}

__kernel void add(uint amount, __global uint* values) {
  values[get_global_id(0)] += amount;
}

// The same with a loop, whose length only the launch knows.
__kernel void add_terms(int terms, __global const uint* amounts, __global uint* values) {
  uint sum = 0;
  for (int k = 0; k < terms; k++) sum += amounts[k];
  values[get_global_id(0)] += sum;
}

// Keeps one work-item busy.
__kernel void spin(ulong steps, __global uint* out) {
  uint state = 1;
  for (ulong k = 0; k < steps; k++) state = state * 1664525u + 1013904223u;
  *out = state;
}
