typedef struct {
  float x, y, z;
  float vx, vy, vz;
} Particle;

__kernel void bounce(int count, float dt, __global const Particle* in, __global Particle* out) {
  int i = get_global_id(0);
  if (i >= count) return;
  Particle p = in[i];
  p.vy -= 9.81f * dt;
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  p.z += p.vz * dt;
  if (in[i].y < 0.0f) {
    p.y = -p.y;
    p.vy *= -0.8f;
  }
  out[i] = p;
}
