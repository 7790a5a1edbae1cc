#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"

_cl_sampler::~_cl_sampler() {
  const std::scoped_lock lock(context->mutex);
  context->samplers.erase(this);
}

namespace plait::opencl {
namespace {

// Property values are wider than the types that they stand for.
cl_sampler create_sampler(cl_context context, uint64_t is_normalized, uint64_t addressing,
                          uint64_t filter) {
  checked(context);
  require(is_normalized <= CL_TRUE, CL_INVALID_VALUE,
          "Whether coordinates are normalized must be CL_TRUE or CL_FALSE, not {}.", is_normalized);
  require(addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT,
          CL_INVALID_VALUE, "{:#x} is not an addressing mode.", addressing);
  require(filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR, CL_INVALID_VALUE,
          "{:#x} is not a filter mode.", filter);
  auto sampler = std::make_unique<_cl_sampler>();
  sampler->context = Ref(context);
  sampler->core = {.is_normalized = is_normalized == CL_TRUE,
                   .addressing = static_cast<Sampler::Addressing>(addressing - CL_ADDRESS_NONE),
                   .is_linear = filter == CL_FILTER_LINEAR};
  const std::scoped_lock lock(context->mutex);
  context->samplers.insert(sampler.get());
  return sampler.release();
}

cl_sampler create_sampler_with_properties(cl_context context,
                                          const cl_sampler_properties* properties) {
  checked(context);
  std::map<uint64_t, uint64_t> values{{CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE},
                                      {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP},
                                      {CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST}};
  std::vector copy = read_properties(properties, CL_INVALID_VALUE, [&](auto name, auto value) {
    require(values.contains(name), CL_INVALID_VALUE, "The sampler property {:#x} is not supported.",
            name);
    values[name] = value;
  });
  cl_sampler sampler =
      create_sampler(context, values[CL_SAMPLER_NORMALIZED_COORDS],
                     values[CL_SAMPLER_ADDRESSING_MODE], values[CL_SAMPLER_FILTER_MODE]);
  sampler->properties = std::move(copy);
  return sampler;
}

void get_sampler_info(cl_sampler handle, cl_sampler_info name, size_t size, void* value,
                      size_t* size_out) {
  const _cl_sampler& sampler = checked(handle);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
      return reply.value<cl_uint>(sampler.references);
    case CL_SAMPLER_CONTEXT:
      return reply.value<cl_context>(sampler.context.get());
    case CL_SAMPLER_NORMALIZED_COORDS:
      return reply.value<cl_bool>(sampler.core.is_normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
      return reply.value<cl_addressing_mode>(CL_ADDRESS_NONE +
                                             static_cast<int>(sampler.core.addressing));
    case CL_SAMPLER_FILTER_MODE:
      return reply.value<cl_filter_mode>(sampler.core.is_linear ? CL_FILTER_LINEAR
                                                                : CL_FILTER_NEAREST);
    case CL_SAMPLER_PROPERTIES:
      return reply.list(sampler.properties);
    default:
      refuse_query(name);
  }
}

}  // namespace

void add_sampler_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateSampler, create_sampler);
  PLAIT_ENTRY(clCreateSamplerWithProperties, create_sampler_with_properties);
  PLAIT_ENTRY(clRetainSampler, retain<_cl_sampler>);
  PLAIT_ENTRY(clReleaseSampler, release<_cl_sampler>);
  PLAIT_ENTRY(clGetSamplerInfo, get_sampler_info);
}

}  // namespace plait::opencl
