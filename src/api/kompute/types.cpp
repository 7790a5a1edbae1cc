#include "api/kompute/types.hpp"

namespace {

using plait::ChannelType;

struct DataType {
  const char* name = "unknown";
  uint32_t bytes = 0;
  std::optional<ChannelType> channel;
};

DataType describe(kp::detail::DataTypes type) {
  using enum ChannelType;
  // In the order of the enumeration.
  static constexpr std::array<DataType, 10> types{{
      {"eBool", 1},
      {"eInt", 4, Int32},
      {"eUnsignedInt", 4, Uint32},
      {"eFloat", 4, Float32},
      {"eDouble", 8},
      {"eCustom", 0},
      {"eShort", 2, Int16},
      {"eUnsignedShort", 2, Uint16},
      {"eChar", 1, Int8},
      {"eUnsignedChar", 1, Uint8},
  }};
  const auto index = static_cast<size_t>(type);
  return index < types.size() ? types[index] : DataType();
}

}  // namespace

std::optional<ChannelType> plait::kompute::channel_type(kp::detail::DataTypes type) {
  return describe(type).channel;
}

namespace kp::detail {

const char* name_of(MemoryTypes type) {
  static constexpr std::array names{"eDevice", "eHost", "eStorage", "eDeviceAndHost"};
  const auto index = static_cast<size_t>(type);
  return index < names.size() ? names[index] : "unknown";
}

const char* name_of(DataTypes type) {
  return describe(type).name;
}

uint32_t size_of(DataTypes type) {
  return describe(type).bytes;
}

}  // namespace kp::detail
