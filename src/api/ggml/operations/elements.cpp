// Operations on each element by itself.
#include <cmath>
#include <limits>

#include "api/ggml/operations/operations.hpp"
#include "ops/get_rows.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Formula;

template <size_t Size>
struct Function {
  constexpr Function(const char (&text)[Size]) { std::copy_n(text, Size, name); }
  char name[Size];
};

template <Function F>
Formula unary(Node& node) {
  return call(F.name, node.value(0));
}

template <Function F>
Formula binary(Node& node) {
  return call(F.name, node.value(0), node.value(1));
}

// Two sources, or the halves of one.
std::pair<Formula, Formula> gate_and_value(Node& node) {
  const bool is_swapped = node.integer(1) != 0;
  if (node.has_source(1)) return {node.value(0), node.value(1)};
  const ops::Extent half = node.result().columns().size;
  const auto part = [&](bool is_second) {
    return sliced(node.source(0), 3, is_second ? half.value : 0, half);
  };
  return {part(is_swapped), part(!is_swapped)};
}

template <Function F>
Formula gated(Node& node) {
  const auto [gate, value] = gate_and_value(node);
  return call(F.name, gate) * value;
}

Formula gated_within_limit(Node& node, float steepness, float bias) {
  const auto [gate, value] = gate_and_value(node);
  const float limit = node.real(3);
  const Formula capped = call("minimum", gate, limit);
  return capped * call("sigmoid", capped * steepness) *
         (call("clamp", value, -limit, limit) + bias);
}

Formula xielu(Node& node) {
  const Formula x = node.value(0);
  const Formula below = (call("expm1", call("minimum", x, node.real(4))) - x) * node.real(1);
  return call("if_less", 0.0F, x, x * x * node.real(2), below) + x * node.real(3);
}

Formula silu_gradient(Node& node) {
  const Formula x = node.value(1);
  const Formula sigmoid = call("sigmoid", x);
  return node.value(0) * sigmoid * (1.0F + x * (1.0F - sigmoid));
}

// How far each element lies to the right of the diagonal.
Formula past_diagonal(Node& node) {
  return Formula::position(node.result(), 3) - Formula::position(node.result(), 2);
}

Formula mask_future(Node& node, float fill) {
  return call("if_less", static_cast<float>(node.integer(0)), past_diagonal(node), fill,
              node.value(0));
}

Formula triangle(Node& node) {
  // The upper one with and without the diagonal, then the lower one likewise.
  static constexpr std::array<float, 4> edges{-0.5, 0.5, 0.5, -0.5};
  const auto kind = static_cast<uint32_t>(node.integer(0));
  ops::expect(kind < edges.size(), ops::Misfit::Aspect::Attribute, "Its kind {} is unknown.", kind);
  const Formula x = node.value(0);
  return call("if_less", edges[kind], past_diagonal(node), kind < 2 ? x : 0.0F,
              kind < 2 ? 0.0F : x);
}

Formula fill(Node& node) {
  node.raw_source(0);
  return node.real(0);
}

Formula count_up(Node& node) {
  node.real(1);  // The end, which the shape tells too.
  return Formula::position(node.result(), 3) * node.real(2) + node.real(0);
}

void add_chosen_rows(Node& node) {
  const ops::Tensor result = node.result();
  const ops::Tensor indices = arranged(node.source(2), {1, 2, 3});
  const ops::Tensor table = repeated(arranged(node.source(1), {0, 2, 3}), 1, indices.rows().size);
  const ops::Tensor rows =
      node.plan().scratch(sliced(ops::Tensor::packed(ops::Type::F32, sizes_of(result)), 0, 0, 1));
  get_rows(node.plan(), table, indices, rows);
  evaluate(node.plan(), node.value(0) + rows, result);
}

void step_down_gradient(Node& node) {
  const ops::Tensor settings = node.source(2);
  const Formula rate = sliced(settings, 3, 0, 1);
  const Formula decay = sliced(settings, 3, 1, 1);
  evaluate(node.plan(), node.value(0) * (1.0F - rate * decay) - rate * node.value(1),
           node.result());
}

void step_adamw(Node& node) {
  const ops::Tensor settings = node.source(4);
  const auto setting = [&](int index) { return Formula(sliced(settings, 3, index, 1)); };
  const Formula gradient = node.value(1);
  const Formula mean = node.value(2);
  const Formula square = node.value(3);
  evaluate(node.plan(), mean * setting(1) + gradient * (1.0F - setting(1)), node.source(2));
  evaluate(node.plan(), square * setting(2) + gradient * gradient * (1.0F - setting(2)),
           node.source(3));
  const Formula step = mean * setting(5) / (call("sqrt", square * setting(6)) + setting(3));
  evaluate(node.plan(), node.value(0) * (1.0F - setting(0) * setting(4)) - setting(0) * step,
           node.result());
}

// Cosines, then sines, of each time at falling frequencies. An odd last column is zero.
void embed_times(Node& node) {
  const int32_t frequencies = node.integer(0) / 2;
  const auto half = static_cast<float>(frequencies);
  const Formula column = Formula::position(node.result(), 3);
  const Formula step = call("if_less", column, half, column, column - half);
  const Formula angle = call("exp", step * -std::log(static_cast<float>(node.integer(1))) / half) *
                        node.source(0).transposed();
  const Formula later = call("if_less", step, half, call("sin", angle), 0.0F);
  evaluate(node.plan(), call("if_less", column, half, call("cos", angle), later), node.result());
}

constexpr auto operations = std::to_array<Operation>({
    {"ADD", binary<"add">},
    {"ADD1", binary<"add">},
    {"SUB", binary<"subtract">},
    {"MUL", binary<"multiply">},
    {"DIV", binary<"divide">},
    {"ABS", unary<"abs">},
    {"CEIL", unary<"ceil">},
    {"COS", unary<"cos">},
    {"ELU", unary<"elu">},
    {"EXP", unary<"exp">},
    {"EXPM1", unary<"expm1">},
    {"FLOOR", unary<"floor">},
    {"GELU", unary<"gelu">},
    {"GELU_ERF", unary<"gelu_erf">},
    {"GELU_QUICK", unary<"gelu_quick">},
    {"HARDSIGMOID", unary<"hard_sigmoid">},
    {"HARDSWISH", unary<"hard_swish">},
    {"LOG", unary<"log">},
    {"NEG", unary<"negate">},
    {"RELU", unary<"relu">},
    {"ROUND", unary<"round">},
    {"SGN", unary<"sign">},
    {"SIGMOID", unary<"sigmoid">},
    {"SILU", unary<"silu">},
    {"SIN", unary<"sin">},
    {"SOFTPLUS", unary<"softplus">},
    {"SQR", unary<"square">},
    {"SQRT", unary<"sqrt">},
    {"STEP", unary<"step">},
    {"TANH", unary<"tanh">},
    {"TRUNC", unary<"trunc">},
    {"XIELU", xielu},
    {"GEGLU", gated<"gelu">},
    {"GEGLU_ERF", gated<"gelu_erf">},
    {"GEGLU_QUICK", gated<"gelu_quick">},
    {"REGLU", gated<"relu">},
    {"SWIGLU", gated<"silu">},
    {"SWIGLU_CLAMP", +[](Node& it) { return gated_within_limit(it, 1, 0); }},
    {"SWIGLU_OAI", +[](Node& it) { return gated_within_limit(it, it.real(2), 1); }},
    {"SCALE", +[](Node& it) { return it.value(0) * it.real(0) + it.real(1); }},
    {"CLAMP", +[](Node& it) { return call("clamp", it.value(0), it.real(0), it.real(1)); }},
    {"LEAKY_RELU",
     +[](Node& it) {
       const Formula x = it.value(0);
       return call("if_less", 0.0F, x, x, x * it.real(0));
     }},
    {"DIAG_MASK_INF",
     +[](Node& it) { return mask_future(it, -std::numeric_limits<float>::infinity()); }},
    {"DIAG_MASK_ZERO", +[](Node& it) { return mask_future(it, 0); }},
    {"DIAG",
     +[](Node& it) { return call("if_equal", past_diagonal(it), 0.0F, it.source(0), 0.0F); }},
    {"TRI", triangle},
    {"FILL", fill},
    {"ARANGE", count_up},
    {"TIMESTEP_EMBEDDING", embed_times},
    {"ADD_ID", add_chosen_rows},
    {"SILU_BACK", silu_gradient},
    {"OPT_STEP_SGD", step_down_gradient},
    {"OPT_STEP_ADAMW", step_adamw},
});

}  // namespace

Operations element_operations() {
  return operations;
}

}  // namespace plait::ggml
