// The SHA-1 compression function on one block of sixteen words.
void compress(uint state[5], uint w[16]) {
  uint a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
#pragma unroll
  for (int t = 0; t < 80; t++) {
    if (t >= 16) {
      w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
    }
    uint f;
    if (t < 20) {
      f = bitselect(d, c, b) + 0x5a827999u;
    } else if (t < 40) {
      f = (b ^ c ^ d) + 0x6ed9eba1u;
    } else if (t < 60) {
      f = ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdcu;
    } else {
      f = (b ^ c ^ d) + 0xca62c1d6u;
    }
    uint next = rotate(a, 5u) + f + e + w[t & 15];
    e = d;
    d = c;
    c = rotate(b, 30u);
    b = a;
    a = next;
  }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
  state[4] += e;
}

// The first word of the hash of a block whose first word is replaced.
uint hash_with(__global const uint* block, uint nonce) {
  uint state[5] = {0x67452301u, 0xefcdab89u, 0x98badcfeu, 0x10325476u, 0xc3d2e1f0u};
  uint w[16];
  for (int i = 0; i < 16; i++) w[i] = block[i];
  w[0] = nonce;
  compress(state, w);
  return state[0];
}

__kernel void sha1(__global const uint* block, __global uint* hashes) {
  hashes[get_global_id(0)] = hash_with(block, get_global_id(0));
}
