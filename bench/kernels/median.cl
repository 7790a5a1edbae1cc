__kernel void median(int width, int height, __global const uchar* in, __global uchar* out) {
  int x = get_global_id(0), y = get_global_id(1);
  uchar window[9];
  int count = 0;
  for (int j = -1; j <= 1; j++) {
    for (int i = -1; i <= 1; i++) {
      window[count++] = in[clamp(y + j, 0, height - 1) * width + clamp(x + i, 0, width - 1)];
    }
  }
  for (int i = 0; i < 5; i++) {
    for (int j = i + 1; j < 9; j++) {
      if (window[j] < window[i]) {
        uchar smaller = window[j];
        window[j] = window[i];
        window[i] = smaller;
      }
    }
  }
  out[y * width + x] = window[4];
}
