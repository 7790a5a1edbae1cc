// What every operation's kernel builds on. The generated text before it defines `Index`, `threads`
// (those of a group) and the constants in `target`.
#pragma once

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;

#define GLOBAL __attribute__((address_space(1)))
#define LOCAL __attribute__((address_space(3)))
// For a variable at namespace scope that the threads of a group share.
#define SHARED [[clang::loader_uninitialized]] LOCAL

ulong get_group_id(uint axis);
ulong get_local_id(uint axis);
void barrier(uint flags);
int sub_group_shuffle_xor(int value, uint mask);
float sub_group_shuffle_xor(float value, uint mask);
double sub_group_shuffle_xor(double value, uint mask);

inline Index group_id() {
  return get_group_id(0);
}

inline int thread_id() {
  return threads == 1 ? 0 : get_local_id(0);
}

inline void meet() {
  if constexpr (threads > 1) barrier(3);
}

template <class A, class B>
constexpr bool is_same = __is_same(A, B);

template <bool Condition, class Then, class Else>
struct Choice {
  using Type = Then;
};

template <class Then, class Else>
struct Choice<false, Then, Else> {
  using Type = Else;
};

template <bool Condition, class Then, class Else>
using Choose = Choice<Condition, Then, Else>::Type;

template <class T>
constexpr bool is_real = __is_floating_point(T);

constexpr auto min(auto a, auto b) {
  return b < a ? b : a;
}

constexpr auto max(auto a, auto b) {
  return b > a ? b : a;
}

constexpr auto clamp(auto value, auto least, auto most) {
  return min(max(value, least), most);
}

// Neither operand is negative, and unsigned division is the faster.
constexpr Index quotient(Index a, Index b) {
  return static_cast<__make_unsigned(Index)>(a) / b;
}

constexpr Index modulo(Index a, Index b) {
  return a - quotient(a, b) * b;
}

constexpr Index divide_up(Index a, Index b) {
  return quotient(a + b - 1, b);
}

template <class To>
To bits_as(auto value) {
  return __builtin_bit_cast(To, value);
}

template <class T, T... Values>
struct Sequence {};

template <int N>
using Indices = __make_integer_seq<Sequence, int, N>;

// A loop over 0 to N - 1 whose body may index arrays that must stay in registers.
#define UNROLLED(index, N) _Pragma("unroll") for (int index = 0; index < (N); ++index)
