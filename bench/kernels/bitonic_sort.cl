__kernel void bitonic_step(uint block, uint gap, __global uint* keys) {
  uint i = get_global_id(0);
  uint partner = i ^ gap;
  if (partner > i) {
    uint a = keys[i], b = keys[partner];
    bool rising = (i & block) == 0;
    if ((a > b) == rising) {
      keys[i] = b;
      keys[partner] = a;
    }
  }
}
