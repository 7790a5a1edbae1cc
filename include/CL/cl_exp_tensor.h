/* cl_exp_tensor: buffers that know the shape, type and layout of their contents.
 *
 * The names, values and structures are those of the extension as PoCL proposes it. Plait's manual
 * describes the behaviour, under "Tensors and built-in kernels". */
#ifndef OPENCL_EXP_TENSOR_H
#define OPENCL_EXP_TENSOR_H

#include <CL/cl.h>

#define CL_EXP_TENSOR_EXTENSION_VERSION CL_MAKE_VERSION(0, 2, 1)

/* A property for clCreateBufferWithProperties, whose value points to a cl_tensor_desc_exp. */
#define CL_MEM_TENSOR_EXP 0x8000
/* A type for clCreateSubBuffer, which then takes a cl_tensor_view_exp. */
#define CL_BUFFER_CREATE_TYPE_TENSOR_VIEW_EXP 0x12340001

#define CL_MEM_MAX_TENSOR_RANK_EXP 20
#define CL_MAX_TENSOR_PROPERTIES_EXP 16

typedef cl_ulong cl_tensor_shape_exp;
typedef cl_ulong cl_tensor_stride_exp;
typedef cl_uint cl_tensor_dim_exp;

typedef cl_uint cl_tensor_datatype_exp;
#define CL_TENSOR_DTYPE_UNKNOWN 0
#define CL_TENSOR_DTYPE_UINT4_EXP 1
#define CL_TENSOR_DTYPE_UINT8_EXP 2
#define CL_TENSOR_DTYPE_UINT16_EXP 3
#define CL_TENSOR_DTYPE_UINT32_EXP 4
#define CL_TENSOR_DTYPE_UINT64_EXP 5
#define CL_TENSOR_DTYPE_INT4_EXP 6
#define CL_TENSOR_DTYPE_INT8_EXP 7
#define CL_TENSOR_DTYPE_INT16_EXP 8
#define CL_TENSOR_DTYPE_INT32_EXP 9
#define CL_TENSOR_DTYPE_INT64_EXP 10
#define CL_TENSOR_DTYPE_FP8E4M3_EXP 11
#define CL_TENSOR_DTYPE_FP8E5M2_EXP 12
#define CL_TENSOR_DTYPE_FP16_EXP 13
#define CL_TENSOR_DTYPE_FP32_EXP 14
#define CL_TENSOR_DTYPE_FP64_EXP 15
#define CL_TENSOR_DTYPE_BFLOAT16_EXP 16
#define CL_TENSOR_DTYPE_COMPLEX64_EXP 17
#define CL_TENSOR_DTYPE_COMPLEX128_EXP 18
#define CL_TENSOR_DTYPE_LAST 19

/* Each lets a built-in kernel's argument differ from the kernel's attributes in one respect. */
typedef cl_properties cl_tensor_properties_exp;
#define CL_TENSOR_PROPERTY_NONE_EXP 0
#define CL_TENSOR_PROPERTY_MUTABLE_SHAPE_EXP 1
#define CL_TENSOR_PROPERTY_MUTABLE_DTYPE_EXP 2
#define CL_TENSOR_PROPERTY_MUTABLE_LAYOUT_EXP 3

typedef cl_uint cl_tensor_layout_type_exp;
#define CL_TENSOR_LAYOUT_OPAQUE_EXP 0       /* A null layout. */
#define CL_TENSOR_LAYOUT_BLAS_EXP 1         /* cl_tensor_layout_blas_exp */
#define CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP 2 /* cl_tensor_layout_blas_pitched_exp */
#define CL_TENSOR_LAYOUT_ML_EXP 3           /* cl_tensor_layout_ml_exp */

typedef struct _cl_tensor_layout_blas_exp {
  /* All dimensions but the slowest, fastest first. */
  cl_tensor_dim_exp leading_dims[CL_MEM_MAX_TENSOR_RANK_EXP];
} cl_tensor_layout_blas_exp;

typedef struct _cl_tensor_layout_blas_pitched_exp {
  cl_tensor_dim_exp leading_dims[CL_MEM_MAX_TENSOR_RANK_EXP];
  /* Entry i is the stride, in elements, of the dimension that follows leading_dims[i]. */
  cl_tensor_stride_exp leading_strides[CL_MEM_MAX_TENSOR_RANK_EXP];
} cl_tensor_layout_blas_pitched_exp;

/* The order of the axes in memory, slowest first. A shape always lists them as N, C, H, W. */
typedef cl_uint cl_tensor_layout_ml_type_exp;
#define CL_TENSOR_LAYOUT_ML_UNKNOWN 0
#define CL_TENSOR_LAYOUT_ML_C_EXP 1
#define CL_TENSOR_LAYOUT_ML_NC_EXP 2
#define CL_TENSOR_LAYOUT_ML_CN_EXP 3
#define CL_TENSOR_LAYOUT_ML_HW_EXP 4
#define CL_TENSOR_LAYOUT_ML_WH_EXP 5
#define CL_TENSOR_LAYOUT_ML_CHW_EXP 6
#define CL_TENSOR_LAYOUT_ML_NCHW_EXP 7
#define CL_TENSOR_LAYOUT_ML_NHWC_EXP 8
#define CL_TENSOR_LAYOUT_ML_LAST 9

typedef struct _cl_tensor_layout_ml_exp {
  cl_tensor_layout_ml_type_exp ml_type;
} cl_tensor_layout_ml_exp;

typedef struct _cl_tensor_desc_exp {
  cl_uint rank;
  cl_tensor_datatype_exp dtype;
  cl_tensor_properties_exp properties[CL_MAX_TENSOR_PROPERTIES_EXP]; /* Ends at a zero. */
  cl_tensor_shape_exp shape[CL_MEM_MAX_TENSOR_RANK_EXP];             /* Outermost first. */
  const void* layout;
  cl_tensor_layout_type_exp layout_type;
} cl_tensor_desc_exp;

typedef struct _cl_tensor_view_exp {
  size_t origin; /* In bytes, aligned as that of any sub-buffer. */
  const cl_tensor_desc_exp* tensor_desc;
} cl_tensor_view_exp;

#endif
