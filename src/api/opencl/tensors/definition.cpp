// Turns the attributes of each defined built-in kernel into its operands and its operations.
#include "api/opencl/tensors/definition.hpp"

#include "api/opencl/failure.hpp"
#include "ops/boxes.hpp"
#include "ops/colors.hpp"
#include "ops/convert.hpp"
#include "ops/jpeg.hpp"
#include "ops/onnx.hpp"
#include "ops/product.hpp"
#include "ops/set_rows.hpp"

namespace plait::opencl {
namespace {

using Operand = Definition::Operand;
using Tensors = std::span<const ops::Tensor>;

// What cutting both operands to TF32 can cost a product of two numbers, in ULP of F32.
constexpr float tf32_error = 1 << 15;

Operand input(const std::string& name, const cl_tensor_desc_exp& desc, bool may_be_result = false) {
  return {.name = name,
          .descriptor = Descriptor(desc, fmt::format("'{}'", name), Descriptor::Use::Attribute),
          .may_be_result = may_be_result};
}

Operand input(const std::string& name, uint64_t least_bytes) {
  return {.name = name, .least_bytes = least_bytes};
}

struct OpenEnded {};

Operand input(const std::string& name, OpenEnded /*size*/) {
  return {.name = name, .is_open_ended = true};
}

Operand output(const std::string& name, const auto& contents) {
  Operand operand = input(name, contents);
  operand.is_written = true;
  return operand;
}

// The other properties allow what Plait does not do.
float read_allowed_error(std::span<const cl_dbk_properties_exp> properties) {
  float allowed = 0;
  for (size_t i = 0; i < properties.size(); ++i) {
    if (properties[i] == 0) return allowed;
    require(properties[i] <= CL_DBK_PROPERTY_ALLOW_FTZ_EXP, CL_DBK_INVALID_ATTRIBUTE_EXP,
            "{:#x} is not a property of a built-in kernel.", properties[i]);
    if (properties[i] == CL_DBK_PROPERTY_MAX_RELATIVE_ERROR_EXP && i + 1 < properties.size()) {
      allowed = std::bit_cast<float>(static_cast<uint32_t>(properties[++i]));
      require(allowed >= 0, CL_DBK_INVALID_ATTRIBUTE_EXP, "The error allowed is {} ULP.", allowed);
    }
  }
  refuse(CL_DBK_INVALID_ATTRIBUTE_EXP, "The kernel's properties do not end with a zero.");
}

// The operands are a, b, perhaps c_in, and the result.
auto multiplication(const auto& given) {
  return [transposes_a = given.trans_a != CL_FALSE, transposes_b = given.trans_b != CL_FALSE,
          allows_tf32 = read_allowed_error(given.kernel_props) >= tf32_error](ops::Plan& plan,
                                                                              Tensors it) {
    const auto oriented = [](const ops::Tensor& matrix, bool transposes) {
      return transposes && matrix.rank() >= 2 ? matrix.transposed() : matrix;
    };
    ops::Product product{oriented(it[0], transposes_a), oriented(it[1], transposes_b), it.back()};
    if (it.size() == 4) product.scaling = {it[2]};
    product.allows_tf32 = allows_tf32;
    ops::multiply(plan, std::move(product));
  };
}

Definition define(const cl_dbk_attributes_gemm_exp& given) {
  Definition gemm{{input("a", given.a), input("b", given.b), input("c_in", given.c_in, true),
                   output("c_out", given.c_out)},
                  {},
                  multiplication(given)};
  const ops::Type type = gemm.operands.back().descriptor->tensor().type;
  gemm.factors = {read_scalar(type, &given.alpha), read_scalar(type, &given.beta)};
  return gemm;
}

Definition define(const cl_dbk_attributes_matmul_exp& given) {
  return {
      {input("a", given.a), input("b", given.b), output("c", given.c)}, {}, multiplication(given)};
}

Definition define(const cl_dbk_attributes_convert_exp& given) {
  read_allowed_error(given.kernel_props);
  return {{input("src", given.src, true), output("dst", given.dst)},
          {},
          [](ops::Plan& plan, Tensors it) { ops::convert(plan, it[0], it[1]); }};
}

void add_set_rows(ops::Plan& plan, Tensors it) {
  const ops::Tensor& data_in = it[0];
  const ops::Tensor& data_out = it[3];
  ops::expect_same_shape(data_in, "'data_in'", data_out, "'data_out'");
  ops::expect(data_in.type == data_out.type, ops::Misfit::Aspect::Type,
              "'data_in' is {}, but 'data_out' is {}.", name_of(data_in.type),
              name_of(data_out.type));
  ops::Tensor indices = it[2];
  if (indices.rank() == 4) {
    ops::expect(indices.shape()[0] == 1, ops::Misfit::Aspect::Shape,
                "The indices have the shape {}, which must begin with 1.", indices.shape());
    indices.dimensions.erase(indices.dimensions.begin());
  }
  if (data_in.buffer != data_out.buffer) ops::convert(plan, data_in, data_out);
  ops::set_rows(plan, it[1], indices, data_out, ops::BadIndex::FailsRun);
}

Definition define(const cl_dbk_attributes_set_rows_exp& given) {
  return {{input("data_in", given.data_in, true), input("rows", given.rows),
           input("indices", given.indices), output("data_out", given.data_out)},
          {},
          add_set_rows};
}

// An image of no size has that of the other.
ops::ColorImage read_image(const pocl_image_attr_t& given, const pocl_image_attr_t& other,
                           unsigned buffer) {
  const auto is_within = [](cl_int value, cl_int last) { return value >= 0 && value <= last; };
  require(is_within(given.format, POCL_DF_IMAGE_IYUV) &&
              is_within(given.color_space, POCL_COLOR_SPACE_BT709) &&
              is_within(given.channel_range, POCL_CHANNEL_RANGE_RESTRICTED),
          CL_DBK_INVALID_ATTRIBUTE_EXP,
          "An image has format {}, color space {} and range {}, which are not all known.",
          given.format, given.color_space, given.channel_range);
  const pocl_image_attr_t& sized = given.width == 0 || given.height == 0 ? other : given;
  return {sized.width,
          sized.height,
          static_cast<ops::ColorImage::Format>(given.format),
          static_cast<ops::ColorImage::Space>(given.color_space),
          given.channel_range == POCL_CHANNEL_RANGE_FULL,
          buffer};
}

Definition define(const cl_dbk_attributes_img_color_convert_exp& given) {
  const ops::ColorImage from = read_image(given.input_image, given.output_image, 0);
  const ops::ColorImage to = read_image(given.output_image, given.input_image, 1);
  ops::Plan unused;
  ops::convert_colors(unused, from, to);  // Bounds the sizes before they are multiplied.
  return {{input("input", from.bytes()), output("output", to.bytes())},
          {},
          [=](ops::Plan& plan, Tensors) { ops::convert_colors(plan, from, to); }};
}

Definition define(const cl_dbk_attributes_nms_box_exp& given) {
  const ops::BoxSuppression task{given.num_boxes, given.top_k, given.score_threshold,
                                 given.iou_threshold};
  return {{input("boxes", task.count * sizeof(cl_int4)),
           input("scores", task.count * sizeof(cl_float)), output("index_count", sizeof(cl_int)),
           output("indices", std::min(task.most, task.count) * sizeof(cl_int))},
          {},
          [=](ops::Plan& plan, Tensors) { ops::suppress_boxes(plan, task); }};
}

Definition define(const cl_dbk_attributes_jpeg_encode_exp& given) {
  return {{input("image", uint64_t{3} * given.width * given.height), output("jpeg", OpenEnded()),
           output("jpeg_size", sizeof(cl_ulong))},
          {},
          [=](ops::Plan& plan, Tensors) {
            ops::encode_jpeg(plan, given.width, given.height, given.quality,
                             {.image = 0, .jpeg = 1, .jpeg_size = 2});
          }};
}

Definition define_jpeg_decode(const void* attributes) {
  require(attributes == nullptr, CL_DBK_INVALID_ATTRIBUTE_EXP,
          "The attributes of jpeg_decode_exp must be null.");
  return {{input("jpeg", OpenEnded()), input("jpeg_size", sizeof(cl_ulong)),
           output("image", OpenEnded())},
          {},
          [](ops::Plan& plan, Tensors) {
            ops::decode_jpeg(plan, {.image = 2, .jpeg = 0, .jpeg_size = 1});
          }};
}

std::vector<ops::OnnxModel::Port> read_ports(size_t count, const char** names,
                                             const cl_tensor_desc_exp* descs,
                                             std::string_view kind) {
  std::vector<ops::OnnxModel::Port> ports;
  for (size_t i = 0; i < count; ++i) {
    require(names != nullptr && descs != nullptr && names[i] != nullptr,
            CL_DBK_INVALID_ATTRIBUTE_EXP, "The name or the descriptor of {} {} is null.", kind, i);
    const std::string name = fmt::format("the {} '{}'", kind, names[i]);
    ports.push_back({names[i], Descriptor(descs[i], name, Descriptor::Use::Buffer).tensor()});
  }
  return ports;
}

Definition define(const cl_dbk_attributes_onnx_inference_exp& given) {
  require(given.model_data != nullptr && given.model_size != 0 && given.model_size <= INT32_MAX,
          CL_DBK_INVALID_ATTRIBUTE_EXP,
          "The model is null, or its size ({}) is not from 1 to {} bytes.", given.model_size,
          INT32_MAX);
  require(given.num_outputs != 0, CL_DBK_INVALID_ATTRIBUTE_EXP,
          "No output of the model is asked for.");
  std::vector<ops::OnnxModel::Initializer> initializers;
  for (const auto& port : read_ports(given.num_initializers, given.initializer_names,
                                     given.initializer_tensor_descs, "initializer")) {
    const char* data =
        given.initializer_data != nullptr ? given.initializer_data[initializers.size()] : nullptr;
    require(data != nullptr, CL_DBK_INVALID_ATTRIBUTE_EXP, "The initializer '{}' has no data.",
            port.name);
    const ByteView bytes = text_bytes({data, static_cast<size_t>(port.tensor.bytes())});
    initializers.push_back({port, {bytes.begin(), bytes.end()}});
  }
  const ops::OnnxModel model(
      text_bytes({given.model_data, given.model_size}),
      read_ports(given.num_inputs, given.input_tensor_names, given.input_tensor_descs, "input"),
      read_ports(given.num_outputs, given.output_tensor_names, given.output_tensor_descs, "output"),
      std::move(initializers));
  return {{input("input_offsets", given.num_inputs * sizeof(cl_ulong)), input("inputs", 0),
           input("output_offsets", given.num_outputs * sizeof(cl_ulong)),
           output("outputs", uint64_t{0})},
          {},
          [=](ops::Plan& plan, Tensors) { model.infer(plan, {}); }};
}

template <typename Attributes>
Definition define_from(const void* attributes) {
  require(attributes != nullptr, CL_DBK_INVALID_ATTRIBUTE_EXP, "A kernel's attributes are null.");
  return define(*static_cast<const Attributes*>(attributes));
}

struct Offer {
  cl_dbk_id_exp id;
  std::string_view name;
  Definition (*define)(const void*);
  bool (*has_library)() = nullptr;
  std::string_view library;

  bool stands() const { return has_library == nullptr || has_library(); }
};

constexpr auto offers = std::to_array<Offer>({
    {CL_DBK_GEMM_EXP, "gemm_exp", define_from<cl_dbk_attributes_gemm_exp>},
    {CL_DBK_MATMUL_EXP, "matmul_exp", define_from<cl_dbk_attributes_matmul_exp>},
    {CL_DBK_CONVERT_EXP, "convert_exp", define_from<cl_dbk_attributes_convert_exp>},
    {CL_DBK_SET_ROWS_EXP, "set_rows_exp", define_from<cl_dbk_attributes_set_rows_exp>},
    {CL_DBK_IMG_COLOR_CONVERT_EXP, "img_color_convert_exp",
     define_from<cl_dbk_attributes_img_color_convert_exp>},
    {CL_DBK_NMS_BOX_EXP, "nms_box_exp", define_from<cl_dbk_attributes_nms_box_exp>},
    {CL_DBK_JPEG_ENCODE_EXP, "jpeg_encode_exp", define_from<cl_dbk_attributes_jpeg_encode_exp>,
     ops::has_jpeg, "libturbojpeg.so.0"},
    {CL_DBK_JPEG_DECODE_EXP, "jpeg_decode_exp", define_jpeg_decode, ops::has_jpeg,
     "libturbojpeg.so.0"},
    {CL_DBK_ONNX_INFERENCE_EXP, "onnx_inference_exp",
     define_from<cl_dbk_attributes_onnx_inference_exp>, ops::has_onnx, "libonnxruntime.so.1"},
});

}  // namespace

Definition define_kernel(cl_dbk_id_exp id, const void* attributes) {
  const auto* offer = std::ranges::find(offers, id, &Offer::id);
  const auto number = static_cast<unsigned>(id);
  require(offer != offers.end(),
          number < POCL_CDBI_LAST ? CL_DBK_UNSUPPORTED_EXP : CL_DBK_INVALID_ID_EXP,
          "Plait has no built-in kernel with the id {}.", number);
  require(offer->stands(), CL_DBK_UNSUPPORTED_EXP, "The kernel {} needs {}, which was not found.",
          offer->name, offer->library);
  return offer->define(attributes);
}

std::vector<std::string_view> offered_kernels() {
  std::vector<std::string_view> names;
  for (const Offer& offer : offers) {
    if (offer.stands()) names.push_back(offer.name);
  }
  return names;
}

}  // namespace plait::opencl
