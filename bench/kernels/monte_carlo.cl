float uniform(uint* state) {
  *state = *state * 1664525u + 1013904223u;
  return ((*state >> 8) + 1) / 16777216.0f;
}

// The payoff of an Asian option along one random path.
__kernel void monte_carlo(int steps, float drift, float spread, float strike,
                          __global const uint* seeds, __global float* payoffs) {
  uint state = seeds[get_global_id(0)];
  float price = 1.0f, sum = 0.0f;
  for (int step = 0; step < steps; step++) {
    float radius = sqrt(-2.0f * log(uniform(&state)));
    float normal = radius * cos(2.0f * M_PI_F * uniform(&state));
    price *= exp(drift + spread * normal);
    sum += price;
  }
  payoffs[get_global_id(0)] = fmax(sum / steps - strike, 0.0f);
}
