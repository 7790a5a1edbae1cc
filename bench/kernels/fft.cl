// One radix-2 pass of a Stockham transform. The second dimension counts signals.
__kernel void fft_pass(int span, __global const float2* in, __global float2* out) {
  int i = get_global_id(0);
  int pairs = get_global_size(0);
  in += get_global_id(1) * 2 * pairs;
  out += get_global_id(1) * 2 * pairs;

  int k = i & (span - 1);
  float angle = -M_PI_F * k / span;
  float c = cos(angle), s = sin(angle);
  float2 a = in[i];
  float2 b = in[i + pairs];
  b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
  out[2 * i - k] = a + b;
  out[2 * i - k + span] = a - b;
}
