// Writes a GGUF model of a known shape with random weights, which llama-bench can time.
#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <ggml.h>
#include <gguf.h>

namespace {

struct Shape {
  std::string architecture;
  int64_t layers, width, hidden, heads, key_heads, head_size, vocabulary;
  bool ties_output = true;
  int64_t experts = 0, used_experts = 0;
};

const std::map<std::string, Shape>& shapes() {
  static const std::map<std::string, Shape> all{
      {"smollm2-135m", {"llama", 30, 576, 1536, 9, 3, 64, 49152}},
      {"llama3.2-1b", {"llama", 16, 2048, 8192, 32, 8, 64, 128256}},
      {"llama3.1-8b", {"llama", 32, 4096, 14336, 32, 8, 128, 128256, false}},
      {"qwen3-0.6b", {"qwen3", 28, 1024, 3072, 16, 8, 128, 151936}},
      {"experts-1b", {"llama", 24, 1024, 512, 16, 8, 64, 49152, true, 32, 8}},
  };
  return all;
}

// The types that llama-quantize gives most matrices, the sensitive ones, and the output.
struct Mixture {
  ggml_type usual, sensitive, output;
};

const std::map<std::string, Mixture>& mixtures() {
  static const std::map<std::string, Mixture> all{
      {"F16", {GGML_TYPE_F16, GGML_TYPE_F16, GGML_TYPE_F16}},
      {"Q8_0", {GGML_TYPE_Q8_0, GGML_TYPE_Q8_0, GGML_TYPE_Q8_0}},
      {"Q4_0", {GGML_TYPE_Q4_0, GGML_TYPE_Q4_0, GGML_TYPE_Q6_K}},
      {"Q4_K_M", {GGML_TYPE_Q4_K, GGML_TYPE_Q6_K, GGML_TYPE_Q6_K}},
  };
  return all;
}

class Model {
 public:
  Model(const Shape& shape, const Mixture& mixture) : shape_(shape), mixture_(mixture) {
    describe();
    add("token_embd", shape.ties_output ? mixture.output : mixture.usual, shape.width,
        shape.vocabulary);
    add("output_norm", GGML_TYPE_F32, shape.width);
    if (!shape.ties_output) add("output", mixture.output, shape.width, shape.vocabulary);
    for (int64_t layer = 0; layer < shape.layers; ++layer) add_layer(layer);
  }

  void write(const std::string& path) const {
    std::ofstream file(path, std::ios::binary);
    std::vector<char> header(gguf_get_meta_size(gguf_.get()));
    gguf_get_meta_data(gguf_.get(), header.data());
    file.write(header.data(), std::ssize(header));
    for (const ggml_tensor* tensor : tensors_) {
      const std::vector<char> rows = random_rows(*tensor);
      const auto bytes =
          static_cast<int64_t>(GGML_PAD(ggml_nbytes(tensor), GGUF_DEFAULT_ALIGNMENT));
      for (int64_t done = 0; done < bytes; done += std::ssize(rows))
        file.write(rows.data(), std::min(std::ssize(rows), bytes - done));
    }
    if (!file.flush()) throw std::runtime_error(fmt::format("Cannot write {}.", path));
  }

 private:
  void describe() {
    const auto key = [&](std::string_view it) {
      return fmt::format("{}.{}", shape_.architecture, it);
    };
    gguf_set_val_str(gguf_.get(), "general.architecture", shape_.architecture.c_str());
    gguf_set_val_str(gguf_.get(), "tokenizer.ggml.model", "none");
    gguf_set_val_f32(gguf_.get(), key("attention.layer_norm_rms_epsilon").c_str(), 1e-5F);
    for (const auto& [name, value] :
         std::map<std::string_view, int64_t>{{"context_length", 1 << 17},
                                             {"vocab_size", shape_.vocabulary},
                                             {"block_count", shape_.layers},
                                             {"embedding_length", shape_.width},
                                             {"feed_forward_length", shape_.hidden},
                                             {"attention.head_count", shape_.heads},
                                             {"attention.head_count_kv", shape_.key_heads},
                                             {"attention.key_length", shape_.head_size},
                                             {"attention.value_length", shape_.head_size},
                                             {"expert_count", shape_.experts},
                                             {"expert_used_count", shape_.used_experts}}) {
      gguf_set_val_u32(gguf_.get(), key(name).c_str(), value);
    }
  }

  void add_layer(int64_t layer) {
    const auto name = [&](std::string_view it) { return fmt::format("blk.{}.{}", layer, it); };
    const int64_t eighth = shape_.layers / 8;
    const bool is_sensitive =
        layer < eighth || layer >= 7 * shape_.layers / 8 || (layer - eighth) % 3 == 2;
    const ggml_type usual = mixture_.usual;
    const ggml_type careful = is_sensitive ? mixture_.sensitive : usual;
    const int64_t width = shape_.width;
    add(name("attn_norm"), GGML_TYPE_F32, width);
    add(name("attn_q"), usual, width, shape_.heads * shape_.head_size);
    add(name("attn_k"), usual, width, shape_.key_heads * shape_.head_size);
    add(name("attn_v"), careful, width, shape_.key_heads * shape_.head_size);
    add(name("attn_output"), usual, shape_.heads * shape_.head_size, width);
    if (shape_.architecture == "qwen3") {
      add(name("attn_q_norm"), GGML_TYPE_F32, shape_.head_size);
      add(name("attn_k_norm"), GGML_TYPE_F32, shape_.head_size);
    }
    add(name("ffn_norm"), GGML_TYPE_F32, width);
    if (shape_.experts != 0) add(name("ffn_gate_inp"), GGML_TYPE_F32, width, shape_.experts);
    const std::string suffix = shape_.experts != 0 ? "_exps" : "";
    const int64_t planes = std::max<int64_t>(shape_.experts, 1);
    add(name("ffn_gate" + suffix), usual, width, shape_.hidden, planes);
    add(name("ffn_up" + suffix), usual, width, shape_.hidden, planes);
    add(name("ffn_down" + suffix), careful, shape_.hidden, width, planes);
  }

  void add(const std::string& name, ggml_type type, int64_t columns, int64_t rows = 1,
           int64_t planes = 1) {
    if (columns % ggml_blck_size(type) != 0)
      type = type == GGML_TYPE_Q4_K ? GGML_TYPE_Q5_0 : GGML_TYPE_Q8_0;
    ggml_tensor* tensor = ggml_new_tensor_3d(context_.get(), type, columns, rows, planes);
    gguf_add_tensor(gguf_.get(), ggml_set_name(tensor, (name + ".weight").c_str()));
    tensors_.push_back(tensor);
  }

  // Quantizing is slow, so a tensor repeats a few rows. A norm's factors are about one.
  std::vector<char> random_rows(const ggml_tensor& tensor) const {
    const int64_t columns = tensor.ne[0];
    const int64_t rows = std::min<int64_t>(ggml_nrows(&tensor), 61);
    std::normal_distribution<float> normal(rows == 1 ? 1 : 0, 1 / std::sqrt(columns));
    std::vector<float> values(rows * columns);
    for (float& value : values) value = normal(engine_);
    std::vector<char> bytes(rows * ggml_row_size(tensor.type, columns));
    ggml_quantize_chunk(tensor.type, values.data(), bytes.data(), 0, rows, columns, nullptr);
    return bytes;
  }

  Shape shape_;
  Mixture mixture_;
  std::unique_ptr<ggml_context, decltype(&ggml_free)> context_{
      ggml_init({.mem_size = 1 << 20, .no_alloc = true}), ggml_free};
  std::unique_ptr<gguf_context, decltype(&gguf_free)> gguf_{gguf_init_empty(), gguf_free};
  std::vector<const ggml_tensor*> tensors_;
  mutable std::minstd_rand engine_;
};

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Writes a model with random weights, for llama-bench.");
  std::string shape;
  std::string mixture;
  std::string path;
  app.add_option("shape", shape)->required()->check(CLI::IsMember(shapes()));
  app.add_option("types", mixture)->required()->check(CLI::IsMember(mixtures()));
  app.add_option("file", path)->required();
  CLI11_PARSE(app, argc, argv);
  Model(shapes().at(shape), mixtures().at(mixture)).write(path);
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
