// What all parts of the built-in library share.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline, unused))
#define PURE __attribute__((const))

// Becomes a constant when the library is linked to a kernel.
PURE bool __plait_is_nvptx(void);
#define ON_NVPTX __plait_is_nvptx()

// M(N, ...) for each vector width N, and for the scalar too, where N is empty.
#define FOR_VECTORS(M, ...) \
  M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)
#define FOR_WIDTHS(M, ...) M(, __VA_ARGS__) FOR_VECTORS(M, __VA_ARGS__)

// M(type, ...) for each integer type.
#define FOR_INTEGERS(M, ...)                                                             \
  M(char, __VA_ARGS__)                                                                   \
  M(uchar, __VA_ARGS__) M(short, __VA_ARGS__) M(ushort, __VA_ARGS__) M(int, __VA_ARGS__) \
      M(uint, __VA_ARGS__) M(long, __VA_ARGS__) M(ulong, __VA_ARGS__)

// M(address space, ...) for each one that a built-in function may write to.
#define FOR_SPACES(M, ...) M(global, __VA_ARGS__) M(local, __VA_ARGS__) M(private, __VA_ARGS__)

// The same with the generic one, for the parts that are compiled with it.
#define FOR_ALL_SPACES(M, ...) FOR_SPACES(M, __VA_ARGS__) M(generic, __VA_ARGS__)

// A function with a second result of type `Out`, on top of the form that writes private memory.
#define SECOND_RESULT(N, space, T, f, Out)            \
  BUILTIN T##N f(T##N x, space Out##N* second) {      \
    Out##N value;                                     \
    const T##N first = f(x, &value);                  \
    *second = value;                                  \
    return first;                                     \
  }
#define REMQUO_RESULT(N, space, T)                          \
  BUILTIN T##N remquo(T##N x, T##N y, space int##N* second) { \
    int##N value;                                           \
    const T##N first = remquo(x, y, &value);                \
    *second = value;                                        \
    return first;                                           \
  }
#define SECOND_RESULTS(space, T)                      \
  FOR_WIDTHS(SECOND_RESULT, space, T, fract, T)       \
  FOR_WIDTHS(SECOND_RESULT, space, T, modf, T)        \
  FOR_WIDTHS(SECOND_RESULT, space, T, sincos, T)      \
  FOR_WIDTHS(SECOND_RESULT, space, T, frexp, int)     \
  FOR_WIDTHS(SECOND_RESULT, space, T, lgamma_r, int)  \
  FOR_WIDTHS(REMQUO_RESULT, space, T)

#define FOR_LANES(N) _Pragma("unroll") for (int lane = 0; lane < N; ++lane)

// The vector of N values of `expression`, which may use `lane`.
#define BY_LANE(T, N, expression)           \
  ({                                        \
    T##N result;                            \
    FOR_LANES(N) result[lane] = expression; \
    result;                                 \
  })

#define LANEWISE_1(N, R, f, A)        \
  BUILTIN R##N f(A##N a) {            \
    return BY_LANE(R, N, f(a[lane])); \
  }
#define LANEWISE_2(N, R, f, A, B)              \
  BUILTIN R##N f(A##N a, B##N b) {             \
    return BY_LANE(R, N, f(a[lane], b[lane])); \
  }
#define LANEWISE_3(N, R, f, A)                          \
  BUILTIN R##N f(A##N a, A##N b, A##N c) {              \
    return BY_LANE(R, N, f(a[lane], b[lane], c[lane])); \
  }

// Each begins the definition of a scalar function, and gives it all its vector forms.
#define FUNCTION_1(R, f, A, a)     \
  BUILTIN R f(A);                  \
  FOR_VECTORS(LANEWISE_1, R, f, A) \
  BUILTIN R f(A a)
#define FUNCTION_2(R, f, A, a, B, b)  \
  BUILTIN R f(A, B);                  \
  FOR_VECTORS(LANEWISE_2, R, f, A, B) \
  BUILTIN R f(A a, B b)
#define UNARY(T, f) FUNCTION_1(T, f, T, x)
#define BINARY(T, f) FUNCTION_2(T, f, T, x, T, y)
#define TERNARY(T, f)              \
  BUILTIN T f(T, T, T);            \
  FOR_VECTORS(LANEWISE_3, T, f, T) \
  BUILTIN T f(T x, T y, T z)
