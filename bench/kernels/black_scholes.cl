float normal_cdf(float x) {
  return 0.5f * (1.0f + erf(x * M_SQRT1_2_F));
}

__kernel void black_scholes(float rate, float volatility, __global const float* spots,
                            __global const float* strikes, __global const float* years,
                            __global float* calls) {
  size_t i = get_global_id(0);
  float spread = volatility * sqrt(years[i]);
  float d1 = (log(spots[i] / strikes[i]) + rate * years[i]) / spread + 0.5f * spread;
  float d2 = d1 - spread;
  calls[i] = spots[i] * normal_cdf(d1) - strikes[i] * exp(-rate * years[i]) * normal_cdf(d2);
}
