// Making images and asking about them.
#include <fmt/ranges.h>

#include "api/opencl/capabilities.hpp"
#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "api/opencl/memory.hpp"

namespace plait::opencl {
namespace {

using Image = _cl_mem::Image;

ImageType checked_type(cl_mem_object_type type, cl_int code) {
  switch (type) {
    case CL_MEM_OBJECT_IMAGE1D:
      return ImageType::Line;
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
      return ImageType::LineBuffer;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
      return ImageType::LineArray;
    case CL_MEM_OBJECT_IMAGE2D:
      return ImageType::Plane;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      return ImageType::PlaneArray;
    case CL_MEM_OBJECT_IMAGE3D:
      return ImageType::Volume;
    default:
      refuse(code, "{:#x} is not a type of image.", type);
  }
}

bool suits(ImageFormat format, ImageType type) {
  return format.order != ChannelOrder::Depth || type == ImageType::Plane ||
         type == ImageType::PlaneArray;
}

cl_image_format to_opencl(ImageFormat format) {
  return {static_cast<cl_channel_order>(format.order), static_cast<cl_channel_type>(format.coding)};
}

ImageFormat checked_format(const cl_image_format& given, ImageType type) {
  const auto [order, coding] = given;
  const bool is_packed = coding >= CL_UNORM_SHORT_565 && coding <= CL_UNORM_INT_101010;
  require(order >= CL_R && order <= CL_ABGR && coding >= CL_SNORM_INT8 &&
              coding <= CL_UNORM_INT_101010_2 &&
              (!is_packed || order == CL_RGB || order == CL_RGBx),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "The channel order {:#x} and type {:#x} are not a format.", order, coding);
  const ImageFormat format{static_cast<ChannelOrder>(order), static_cast<ChannelCoding>(coding)};
  require(texel_layout(format) && suits(format, type), CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "The channel order {:#x} and type {:#x} are not supported for this type of image.", order,
          coding);
  return format;
}

Size3 checked_size(const cl_image_desc& desc, ImageType type) {
  Size3 size{desc.image_width, desc.image_height, desc.image_depth};
  const uint64_t side = type == ImageType::LineBuffer ? longest_image_buffer
                        : type == ImageType::Volume   ? longest_volume_side
                                                      : longest_image_side;
  Size3 limit{side, side, side};
  const unsigned axes = axis_count(type);
  if (is_array(type)) {
    size[axes - 1] = desc.image_array_size;
    limit[axes - 1] = most_image_layers;
  }
  std::fill(size.begin() + axes, size.end(), 1);
  for (size_t axis = 0; axis < axes; ++axis) {
    require(size[axis] != 0 && size[axis] <= limit[axis], CL_INVALID_IMAGE_SIZE,
            "The image's size is {}, but its sides must be from 1 to {}.",
            std::span(size).first(axes), std::span(limit).first(axes));
  }
  return size;
}

// A pitch of zero stands for no gaps.
uint64_t checked_pitch(std::string_view name, uint64_t pitch, uint64_t least, uint64_t texel_bytes,
                       cl_int code) {
  if (pitch == 0) pitch = least;
  require(pitch >= least && pitch % texel_bytes == 0, code,
          "The {} pitch ({}) must be at least {} and a multiple of {}.", name, pitch, least,
          texel_bytes);
  require(pitch / texel_bytes <= UINT32_MAX, CL_INVALID_IMAGE_SIZE,
          "The {} pitch ({}) is more than {} texels.", name, pitch, UINT32_MAX);
  return pitch;
}

// The image has the pitches of the memory that it is made from, even if it only copies that.
Image describe(const cl_image_format* format, const cl_image_desc* desc, bool has_host_pointer,
               cl_int pitch_code) {
  require(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "The image's format is null.");
  require(desc != nullptr, CL_INVALID_IMAGE_DESCRIPTOR, "The image's descriptor is null.");
  const ImageType type = checked_type(desc->image_type, CL_INVALID_IMAGE_DESCRIPTOR);
  require(desc->num_mip_levels == 0 && desc->num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR,
          "Images with mip levels or several samples are not supported.");
  Image image{desc->image_type, type, {checked_format(*format, type)}};
  const uint64_t texel = image.texel_bytes = texel_layout(image.layout.format)->bytes;
  const Size3 size = checked_size(*desc, type);

  const bool has_slices = is_array(type) || type == ImageType::Volume;
  const uint64_t slice_pitch = has_slices ? desc->image_slice_pitch : 0;
  require(has_host_pointer || desc->mem_object != nullptr ||
              (desc->image_row_pitch == 0 && slice_pitch == 0),
          pitch_code, "Only an image that is made from other memory can be given pitches.");
  image.row_pitch = checked_pitch("row", desc->image_row_pitch, size[0] * texel, texel, pitch_code);
  uint64_t row = image.row_pitch;
  if (type == ImageType::LineArray) {
    image.slice_pitch = row = checked_pitch("slice", slice_pitch, row, texel, pitch_code);
  }
  const uint64_t slice = checked_pitch("slice", axis_count(type) == 3 ? slice_pitch : 0,
                                       row * size[1], texel, pitch_code);
  if (axis_count(type) == 3) image.slice_pitch = slice;
  image.layout.width = size[0];
  image.layout.height = size[1];
  image.layout.depth = size[2];
  image.layout.row_pitch = row / texel;
  image.layout.slice_pitch = slice / texel;
  return image;
}

core::Region whole(const Image& image) {
  return {.row_pitch = image.layout.row_pitch * image.texel_bytes,
          .slice_pitch = image.layout.slice_pitch * image.texel_bytes};
}

Size3 extent_of(const Image& image) {
  return {image.layout.width * image.texel_bytes, image.layout.height, image.layout.depth};
}

// Another image's texels can be seen with or without the sRGB curve, or as depths.
void check_reordering(Image& image, const Image& original, bool has_pitch) {
  if (!has_pitch) {
    image.row_pitch = original.row_pitch;
    image.layout.row_pitch = original.layout.row_pitch;
    image.layout.slice_pitch = original.layout.slice_pitch;
  }
  require(original.type == ImageType::Plane && image.type == ImageType::Plane &&
              image.size() == original.size() && image.row_pitch == original.row_pitch,
          CL_INVALID_IMAGE_DESCRIPTOR,
          "An image that is made from another must be two-dimensional, and of its size and pitch.");
  const auto plain = [](ImageFormat format) {
    using enum ChannelOrder;
    for (const auto& [special, usual] : {std::pair{Srgba, Rgba}, {Sbgra, Bgra}, {Depth, R}}) {
      if (format.order == special) format.order = usual;
    }
    return format;
  };
  require(plain(image.layout.format) == plain(original.layout.format),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "The format is not compatible with that of the image that this one is made from.");
}

std::unique_ptr<_cl_mem> make_image_view(cl_context context, cl_mem_flags flags, Image& image,
                                         const cl_image_desc& desc) {
  cl_mem parent = desc.mem_object;
  require(is_valid(parent) && parent->context.get() == context, CL_INVALID_IMAGE_DESCRIPTOR,
          "The image's memory object {} is not one of its context.", fmt::ptr(parent));
  require(image.type == ImageType::LineBuffer || image.type == ImageType::Plane,
          CL_INVALID_IMAGE_DESCRIPTOR, "This type of image cannot be made from a memory object.");
  if (parent->image) check_reordering(image, *parent->image, desc.image_row_pitch != 0);
  const uint64_t size = core::bounds(whole(image), extent_of(image)).size;
  require(size <= parent->core->size(), CL_INVALID_IMAGE_SIZE,
          "The image takes {} bytes, but its buffer has only {}.", size, parent->core->size());
  return make_view(parent, view_flags(*parent, flags), {0, size});
}

cl_mem make_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                  const cl_image_desc* desc, void* host_pointer, cl_int pitch_code) {
  checked(context);
  check_flags(flags);
  const bool is_view = desc != nullptr && (desc->mem_object != nullptr ||
                                           desc->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER);
  if (is_view) check_flags(flags, kernel_access_flags | host_access_flags);
  check_host_pointer(flags, host_pointer);
  Image image = describe(format, desc, host_pointer != nullptr,
                         is_view ? CL_INVALID_IMAGE_FORMAT_DESCRIPTOR : pitch_code);
  core::Region host = whole(image);
  host.host = static_cast<std::byte*>(host_pointer);
  const uint64_t size = core::bounds(host, extent_of(image)).size;
  require(size <= largest_allocation(*context), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "The image takes {} bytes, but the most that can be allocated is {}.", size,
          largest_allocation(*context));
  std::unique_ptr<_cl_mem> memory = is_view ? make_image_view(context, flags, image, *desc)
                                            : make_memory(context, flags, host, extent_of(image));
  require(memory->core->range().offset % image.texel_bytes == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "The image's memory does not start at a multiple of {} bytes.", image.texel_bytes);
  memory->image = image;
  return memory.release();
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* desc, void* host_pointer) {
  return make_image(context, flags, format, desc, host_pointer, CL_INVALID_IMAGE_DESCRIPTOR);
}

cl_mem create_image_with_properties(cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, const cl_image_format* format,
                                    const cl_image_desc* desc, void* host_pointer) {
  checked(context);
  std::vector copy = read_properties(properties, CL_INVALID_PROPERTY, [](auto name, auto) {
    refuse(CL_INVALID_PROPERTY, "The image property {:#x} is not supported.", name);
  });
  cl_mem image = create_image(context, flags, format, desc, host_pointer);
  image->properties = std::move(copy);
  return image;
}

cl_mem create_plane(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    size_t width, size_t height, size_t row_pitch, void* host_pointer) {
  const cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch};
  return make_image(context, flags, format, &desc, host_pointer, CL_INVALID_IMAGE_SIZE);
}

cl_mem create_volume(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     size_t width, size_t height, size_t depth, size_t row_pitch,
                     size_t slice_pitch, void* host_pointer) {
  checked(context);
  require(depth > 1, CL_INVALID_IMAGE_SIZE, "The depth is {}, but must be more than 1.", depth);
  const cl_image_desc desc{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch};
  return make_image(context, flags, format, &desc, host_pointer, CL_INVALID_IMAGE_SIZE);
}

// Every format can be read, written, or both by one kernel.
void get_supported_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type object_type,
                           cl_uint capacity, cl_image_format* formats, cl_uint* count) {
  checked(context);
  check_flags(flags, memory_flags | CL_MEM_KERNEL_READ_AND_WRITE);
  const ImageType type = checked_type(object_type, CL_INVALID_VALUE);
  if (formats != nullptr) check_id_request(capacity, formats, count);
  std::vector<cl_image_format> all;
  for (const ImageFormat format : image_formats()) {
    if (suits(format, type)) all.push_back(to_opencl(format));
  }
  answer_id_request<cl_image_format>(all, capacity, formats, count);
}

void get_image_info(cl_mem handle, cl_image_info name, size_t size, void* value, size_t* size_out) {
  const Image& image = *checked_image(checked(handle).context.get(), handle).image;
  const unsigned axes = axis_count(image.type) - (is_array(image.type) ? 1 : 0);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_IMAGE_FORMAT:
      return reply.value<cl_image_format>(to_opencl(image.layout.format));
    case CL_IMAGE_ELEMENT_SIZE:
      return reply.value<size_t>(image.texel_bytes);
    case CL_IMAGE_ROW_PITCH:
      return reply.value<size_t>(image.row_pitch);
    case CL_IMAGE_SLICE_PITCH:
      return reply.value<size_t>(image.slice_pitch);
    case CL_IMAGE_WIDTH:
      return reply.value<size_t>(image.layout.width);
    case CL_IMAGE_HEIGHT:
      return reply.value<size_t>(axes >= 2 ? image.layout.height : 0);
    case CL_IMAGE_DEPTH:
      return reply.value<size_t>(axes == 3 ? image.layout.depth : 0);
    case CL_IMAGE_ARRAY_SIZE:
      return reply.value<size_t>(is_array(image.type) ? image.size()[axes] : 0);
    case CL_IMAGE_BUFFER:
      return reply.value<cl_mem>(handle->parent.get());
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
      return reply.value<cl_uint>(0);
    default:
      refuse_query(name);
  }
}

}  // namespace

void add_image_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateImage, create_image);
  PLAIT_ENTRY(clCreateImageWithProperties, create_image_with_properties);
  PLAIT_ENTRY(clCreateImage2D, create_plane);
  PLAIT_ENTRY(clCreateImage3D, create_volume);
  PLAIT_ENTRY(clGetSupportedImageFormats, get_supported_formats);
  PLAIT_ENTRY(clGetImageInfo, get_image_info);
}

}  // namespace plait::opencl
