__kernel void mandelbrot(float left, float top, float step, int limit, __global int* counts) {
  int x = get_global_id(0), y = get_global_id(1);
  float cr = left + x * step, ci = top + y * step;
  float zr = 0.0f, zi = 0.0f;
  int count = 0;
  while (count < limit && zr * zr + zi * zi <= 4.0f) {
    float next = zr * zr - zi * zi + cr;
    zi = 2.0f * zr * zi + ci;
    zr = next;
    count++;
  }
  counts[y * get_global_size(0) + x] = count;
}
