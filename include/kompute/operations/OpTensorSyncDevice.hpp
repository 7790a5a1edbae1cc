#pragma once

#include "kompute/operations/OpSyncDevice.hpp"

namespace kp {

using OpTensorSyncDevice = OpSyncDevice;

}  // namespace kp
