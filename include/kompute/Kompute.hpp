// All of the kp:: API: that of Kompute 0.9.0, and the names and additions of its later versions.
#pragma once

#include "kompute/Manager.hpp"
#include "kompute/Shader.hpp"
