// One group compares two strings of its own size. Each work-item owns a row of the table, which
// fills one anti-diagonal at a time.
__kernel void edit_distance(__global const uchar* a, __global const uchar* b,
                            __global int* distances, __local int* diagonals) {
  int length = get_local_size(0), row = get_local_id(0) + 1;
  a += get_group_id(0) * length;
  b += get_group_id(0) * length;
  __local int* older = diagonals;
  __local int* old = older + length + 1;
  __local int* current = old + length + 1;

  for (int diagonal = 0; diagonal <= 2 * length; diagonal++) {
    int column = diagonal - row;
    if (row == 1) current[0] = diagonal;
    if (column == 0) {
      current[row] = row;
    } else if (column > 0 && column <= length) {
      int replaced = older[row - 1] + (a[row - 1] != b[column - 1]);
      current[row] = min(replaced, min(old[row - 1], old[row]) + 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    __local int* spare = older;
    older = old;
    old = current;
    current = spare;
  }
  if (row == length) distances[get_group_id(0)] = old[row];
}
