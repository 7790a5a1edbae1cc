#pragma once

#include <optional>

#include "device/shader.hpp"
#include "kompute/detail/Runtime.hpp"

namespace plait::kompute {

// Empty for a type that images cannot hold.
std::optional<ChannelType> channel_type(kp::detail::DataTypes type);

}  // namespace plait::kompute
