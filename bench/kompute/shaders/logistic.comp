#version 450

layout(local_size_x = 1) in;

layout(constant_id = 0) const uint samples = 1;
layout(set = 0, binding = 0) buffer Buffer0 { float x[]; };
layout(set = 0, binding = 1) buffer Buffer1 { float y[]; };
layout(set = 0, binding = 2) buffer Buffer2 { float weights[]; };
layout(set = 0, binding = 3) buffer Buffer3 { float result[]; };

// One sample's part of the gradient, and its loss.
void main() {
  uint i = gl_GlobalInvocationID.x;
  vec3 features = vec3(x[i], x[samples + i], 1);
  float guess = 1 / (1 + exp(-dot(features, vec3(weights[0], weights[1], weights[2]))));
  vec3 gradient = (guess - y[i]) * features;
  result[i] = gradient.x;
  result[samples + i] = gradient.y;
  result[2 * samples + i] = gradient.z;
  result[3 * samples + i] = -y[i] * log(guess) - (1 - y[i]) * log(1 - guess);
}
