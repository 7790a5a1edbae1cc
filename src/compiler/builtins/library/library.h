// What all parts of the built-in library share.
#pragma once

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline, unused))
#define PURE __attribute__((const))

// Becomes a constant when the library is linked to a kernel.
PURE bool __plait_is_nvptx(void);
#define ON_NVPTX __plait_is_nvptx()
