float sigmoid(float x) {
  return 1.0f / (1.0f + exp(-x));
}

// Each sample has four rows of gates: input, forget, candidate and output.
__kernel void lstm_cell(__global const float* gates, __global const float* cells,
                        __global float* hidden) {
  int unit = get_global_id(0), units = get_global_size(0), sample = get_global_id(1);
  gates += 4 * sample * units + unit;
  float cell = sigmoid(gates[units]) * cells[sample * units + unit] +
               sigmoid(gates[0]) * tanh(gates[2 * units]);
  hidden[sample * units + unit] = sigmoid(gates[3 * units]) * tanh(cell);
}
