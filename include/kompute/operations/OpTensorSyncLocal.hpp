#pragma once

#include "kompute/operations/OpSyncLocal.hpp"

namespace kp {

using OpTensorSyncLocal = OpSyncLocal;

}  // namespace kp
