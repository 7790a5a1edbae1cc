/* cl_exp_defined_builtin_kernels: whole operations, for which the driver supplies the code.
 *
 * The names, values and structures are those of the extension as PoCL proposes it. Plait's manual
 * describes the behaviour, under "Tensors and built-in kernels". */
#ifndef OPENCL_EXP_DEFINED_BUILTIN_KERNELS
#define OPENCL_EXP_DEFINED_BUILTIN_KERNELS

#include "cl_exp_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CL_EXP_DEFINED_BUILTIN_KERNELS_EXTENSION_VERSION CL_MAKE_VERSION(0, 3, 1)

#define CL_DBK_INVALID_ID_EXP (-2306)
#define CL_DBK_INVALID_ATTRIBUTE_EXP (-2307)
#define CL_DBK_UNSUPPORTED_EXP (-2308)
#define CL_INVALID_TENSOR_LAYOUT_EXP (-2309)
#define CL_INVALID_TENSOR_RANK_EXP (-2310)
#define CL_INVALID_TENSOR_SHAPE_EXP (-2311)
#define CL_INVALID_TENSOR_DATATYPE_EXP (-2312)
#define CL_INVALID_TENSOR_PROPERTY_EXP (-2313)

typedef enum {
  CL_DBK_GEMM_EXP = 38,
  CL_DBK_MATMUL_EXP = 39,
  CL_DBK_JPEG_ENCODE_EXP = 40,
  CL_DBK_JPEG_DECODE_EXP = 41, /* Its attributes are a null pointer. */
  CL_DBK_ONNX_INFERENCE_EXP = 42,
  CL_DBK_IMG_COLOR_CONVERT_EXP = 43,
  CL_DBK_NMS_BOX_EXP = 44,
  CL_DBK_CONVERT_EXP = 45,
  CL_DBK_SET_ROWS_EXP = 46,

  /* PoCL's own kernels, which Plait does not offer. */
  POCL_CDBI_COPY_I8 = 0,
  POCL_CDBI_ADD_I32 = 1,
  POCL_CDBI_MUL_I32 = 2,
  POCL_CDBI_LEDBLINK = 3,
  POCL_CDBI_COUNTRED = 4,
  POCL_CDBI_DNN_CONV2D_RELU_I8 = 5,
  POCL_CDBI_SGEMM_LOCAL_F32 = 6,
  POCL_CDBI_SGEMM_TENSOR_F16F16F32_SCALE = 7,
  POCL_CDBI_SGEMM_TENSOR_F16F16F32 = 8,
  POCL_CDBI_ABS_F32 = 9,
  POCL_CDBI_DNN_DENSE_RELU_I8 = 10,
  POCL_CDBI_MAXPOOL_I8 = 11,
  POCL_CDBI_ADD_I8 = 12,
  POCL_CDBI_MUL_I8 = 13,
  POCL_CDBI_ADD_I16 = 14,
  POCL_CDBI_MUL_I16 = 15,
  POCL_CDBI_STREAMOUT_I32 = 16,
  POCL_CDBI_STREAMIN_I32 = 17,
  POCL_CDBI_VOTE_U32 = 18,
  POCL_CDBI_VOTE_U8 = 19,
  POCL_CDBI_DNN_CONV2D_NCHW_F32 = 20,
  POCL_CDBI_OPENVX_SCALEIMAGE_NN_U8 = 21,
  POCL_CDBI_OPENVX_SCALEIMAGE_BL_U8 = 22,
  POCL_CDBI_OPENVX_TENSORCONVERTDEPTH_WRAP_U8_F32 = 23,
  POCL_CDBI_OPENVX_MINMAXLOC_R1_U8 = 24,
  POCL_CDBI_SOBEL3X3_U8 = 25,
  POCL_CDBI_PHASE_U8 = 26,
  POCL_CDBI_MAGNITUDE_U16 = 27,
  POCL_CDBI_ORIENTED_NONMAX_U16 = 28,
  POCL_CDBI_CANNY_U8 = 29,
  POCL_CDBI_STREAM_MM2S_P512 = 30,
  POCL_CDBI_STREAM_S2MM_P512 = 31,
  POCL_CDBI_BROADCAST_1TO2_P512 = 32,
  POCL_CDBI_SOBEL3X3_P512 = 33,
  POCL_CDBI_PHASE_P512 = 34,
  POCL_CDBI_MAGNITUDE_P512 = 35,
  POCL_CDBI_ORIENTED_NONMAX_P512 = 36,
  POCL_CDBI_GAUSSIAN3X3_P512 = 37,
  POCL_CDBI_LAST = 47,
  POCL_CDBI_JIT_COMPILER = 0xFFFF
} cl_dbk_id_exp;

/* Get it from clGetExtensionFunctionAddressForPlatform: ICD loaders do not export it. The caller
 * chooses the kernels' names. `device_support` may be null, or receives a code for each device. */
typedef cl_program(CL_API_CALL* clCreateProgramWithDefinedBuiltInKernelsEXP_fn)(
    cl_context context, cl_uint num_devices, const cl_device_id* device_list, cl_uint num_kernels,
    const cl_dbk_id_exp* kernel_ids, const char** kernel_names, const void** kernel_attributes,
    cl_int* device_support, cl_int* errcode_ret);

extern CL_API_ENTRY cl_program CL_API_CALL clCreateProgramWithDefinedBuiltInKernelsEXP(
    cl_context context, cl_uint num_devices, const cl_device_id* device_list, cl_uint num_kernels,
    const cl_dbk_id_exp* kernel_ids, const char** kernel_names, const void** kernel_attributes,
    cl_int* device_support, cl_int* errcode_ret);

/* A list of these ends at a zero. */
typedef cl_properties cl_dbk_properties_exp;
#define CL_DBK_MAX_PROPERTIES_EXP 16
/* The next entry holds, in its low half, the bits of a float: the error allowed, in ULP. */
#define CL_DBK_PROPERTY_MAX_RELATIVE_ERROR_EXP 1
#define CL_DBK_PROPERTY_NON_DETERMINISTIC_EXP 2
#define CL_DBK_PROPERTY_ALLOW_FTZ_EXP 3

typedef union {
  cl_char sc;
  cl_uchar uc;
  cl_short ss;
  cl_ushort us;
  cl_int si;
  cl_uint ui;
  cl_long sl;
  cl_ulong ul;
  cl_half fh;
  cl_float ff;
  cl_double fd;
  void* raw;
} cl_tensor_datatype_value_exp;

/* gemm_exp(a, b, c_in, c_out, alpha, beta): c_out = alpha op(a) op(b) + beta c_in. */
typedef struct _cl_dbk_attributes_gemm_exp {
  cl_tensor_desc_exp a, b, c_in, c_out;
  cl_bool trans_a, trans_b;
  cl_tensor_datatype_value_exp alpha, beta; /* Of c_out's type. Arguments override them. */
  cl_dbk_properties_exp kernel_props[CL_DBK_MAX_PROPERTIES_EXP];
} cl_dbk_attributes_gemm_exp;

/* matmul_exp(a, b, c): c = op(a) op(b). */
typedef struct _cl_dbk_attributes_matmul_exp {
  cl_tensor_desc_exp a, b, c;
  cl_bool trans_a, trans_b;
  cl_dbk_properties_exp kernel_props[CL_DBK_MAX_PROPERTIES_EXP];
} cl_dbk_attributes_matmul_exp;

/* convert_exp(src, dst) */
typedef struct {
  cl_tensor_desc_exp src;
  cl_tensor_desc_exp dst;
  cl_dbk_properties_exp kernel_props[CL_DBK_MAX_PROPERTIES_EXP];
} cl_dbk_attributes_convert_exp;

/* set_rows_exp(data_in, rows, indices, data_out) */
typedef struct {
  cl_tensor_desc_exp data_in;
  cl_tensor_desc_exp rows;
  cl_tensor_desc_exp indices;
  cl_tensor_desc_exp data_out;
} cl_dbk_attributes_set_rows_exp;

/* jpeg_encode_exp(image, jpeg, jpeg_size), whose inverse is jpeg_decode_exp(jpeg, jpeg_size,
 * image). */
typedef struct {
  cl_int width;
  cl_int height;
  cl_int quality;
} cl_dbk_attributes_jpeg_encode_exp;

/* onnx_inference_exp(input_offsets, inputs, output_offsets, outputs) */
typedef struct _cl_dbk_attributes_onnx_inference_exp {
  size_t model_size;
  const char* model_data;
  size_t num_inputs;
  const char** input_tensor_names;
  const cl_tensor_desc_exp* input_tensor_descs;
  size_t num_outputs;
  const char** output_tensor_names;
  const cl_tensor_desc_exp* output_tensor_descs;
  size_t num_initializers;
  const char** initializer_names;
  const cl_tensor_desc_exp* initializer_tensor_descs;
  const char** initializer_data;
} cl_dbk_attributes_onnx_inference_exp;

typedef cl_int pocl_color_space;
enum pocl_color_space_e {
  POCL_COLOR_SPACE_BT601_525 = 0,
  POCL_COLOR_SPACE_BT709 = 1,
  POCL_COLOR_SPACE_DEFAULT = 1
};

typedef cl_int pocl_channel_range;
enum pocl_channel_range_e { POCL_CHANNEL_RANGE_FULL = 0, POCL_CHANNEL_RANGE_RESTRICTED = 1 };

typedef cl_int pocl_image_format;
enum pocl_image_format_e {
  POCL_DF_IMAGE_RGB = 0,
  POCL_DF_IMAGE_NV12 = 1,
  POCL_DF_IMAGE_NV21 = 2,
  POCL_DF_IMAGE_IYUV = 3
};

typedef struct {
  cl_uint width;
  cl_uint height;
  pocl_color_space color_space;
  pocl_channel_range channel_range;
  pocl_image_format format;
} pocl_image_attr_t;

/* img_color_convert_exp(input, output) */
typedef struct {
  pocl_image_attr_t input_image;
  pocl_image_attr_t output_image;
} cl_dbk_attributes_img_color_convert_exp;

/* nms_box_exp(boxes, scores, index_count, indices) */
typedef struct {
  cl_float score_threshold;
  cl_float iou_threshold;
  size_t top_k;
  size_t num_boxes;
} cl_dbk_attributes_nms_box_exp;

#ifdef __cplusplus
}
#endif

#endif
