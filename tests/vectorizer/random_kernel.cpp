#include "vectorizer/random_kernel.hpp"

#include <random>

#include <fmt/format.h>

namespace plait::test {
namespace {

// In the templates below, $ and a letter stand for a random piece of code: see `piece`.
using Choices = std::initializer_list<std::string_view>;

constexpr std::string_view prologue = R"(
kernel void k(global const uint* in, global uint* out, global uint* sums, uint a, uint b) {
  const uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1);
  const uint width = get_global_size(0), total = width * get_global_size(1) * get_global_size(2);
  const uint id = (get_global_id(2) * get_global_size(1) + y) * width + x;
  uint u0 = a, u1 = b, u2 = 3, v0 = in[id], v1 = id, v2 = x, v3 = y, v4 = 0;
  uint4 q = (uint4)(v0, x, a, 1);
  ulong w = id;
  uint p[8] = {1, 2, 3, 4};
  struct { uchar c[4]; uint n; ushort h[2]; } s = {{1, 2, 3, 4}, 5, {6, 7}};
  global const uint* walk = in + id;
)";

constexpr std::string_view group_prologue = R"(
  const uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  const uint lx = get_local_id(0);
  const uint lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + lx;
  local uint shared[256], count;
  u2 = get_group_id(0);
)";

constexpr std::string_view epilogue = R"(
  out[8 * total + id] = v0 + 3 * v1 + 5 * v2 + 7 * v3 + 11 * v4 + u0 + u1 + u2 + *walk;
  out[9 * total + id] = q.x + 3 * q.y + 5 * q.z + 7 * q.w + (uint)(w >> 20);
  out[10 * total + id] = p[v0 & 7] + p[1] + s.c[v1 & 3] + s.n + s.h[v2 & 1];
}
)";

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed), uses_groups_(below(3) != 0) {}

  RandomKernel generate() {
    RandomKernel kernel{std::string(prologue) + std::string(uses_groups_ ? group_prologue : "")};
    for (uint64_t count = 1 + below(3); count > 0; --count) {
      kernel.source += uses_groups_ ? expand("$G") : expand("$S");
    }
    may_return_ = true;
    kernel.source += expand("$S") + std::string(epilogue);

    constexpr std::array<Size3, 11> groups{{{1, 1, 1},
                                            {7, 1, 1},
                                            {16, 1, 1},
                                            {64, 1, 1},
                                            {100, 1, 1},
                                            {256, 1, 1},
                                            {8, 8, 1},
                                            {16, 4, 1},
                                            {32, 8, 1},
                                            {5, 3, 2},
                                            {1, 24, 1}}};
    const Size3 local = groups[below(groups.size())];
    kernel.grid = {.dimensions = 3,
                   .global_offset = {below(4) == 0 ? 5U : 0U, 0, 0},
                   .global_size = {local[0] * (local[0] == 1 ? 37 : 1 + below(3)),
                                   local[1] * (1 + below(3)), local[2]},
                   .local_size = local};
    return kernel;
  }

 private:
  uint64_t below(uint64_t limit) { return random_() % limit; }
  // Nesting ends sooner the deeper it is, and at once when the kernel has grown large.
  bool ends_nesting(uint64_t deepest) { return below(deepest) < depth_ || names_ > 150; }
  std::string one_of(Choices choices) { return expand(choices.begin()[below(choices.size())]); }

  std::string expand(std::string_view pattern) {
    const std::string name = std::to_string(names_++);
    std::string text;
    ++depth_;
    for (size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] == '#') {
        text += name;
      } else {
        text += pattern[at] == '$' ? piece(pattern[++at]) : std::string(1, pattern[at]);
      }
    }
    --depth_;
    return text;
  }

  std::string piece(char kind) {
    switch (kind) {
      case 'n':
        return std::to_string(below(8));
      case 'v':
        return fmt::format("v{}", below(5));
      case 'u':
        return fmt::format("u{}", below(3));
      case 'U':
        return one_of({"$u", "$nu", "in[$u & 255]", "($u * 3 + $n)"});
      case 'I':
        return index();
      case 'E':
        return expression();
      case 'C':
        return condition();
      case 'S':
        return statement();
      case 'L':
        return in_loop();
      default:
        return group_statement();
    }
  }

  // Mostly linear in the ids, and below 8192.
  std::string index() {
    if (uses_groups_ && below(3) == 0) {
      return one_of({"lx", "lid", "(lx & 15)", "(lx >> 4)", "(lx ^ 32)", "(lx % 8)", "(lx & ~7u)"});
    }
    return one_of({"id", "x", "y", "(id + $n)", "(total - id)", "(id % (b + 20))",
                   "(id / (a + 20))", "(uint)clamp((int)x - 2, 0, 20)", "(id ^ (a & 63))",
                   "(id & 31)", "(id >> 1)", "(x * 16 + y & 8191)", "(uint)(uchar)(id + 250)",
                   "(y * width + $n)"});
  }

  std::string expression() {
    if (ends_nesting(9)) return one_of({"$v", "$v", "$I", "$U", "q.y", "s.n"});
    return one_of({"($E + $E)",
                   "($E - $E)",
                   "($E * $E)",
                   "($E ^ $E)",
                   "($E >> $n)",
                   "($E & $E)",
                   "min($E, $E)",
                   "($C ? $E : $E)",
                   "($E / ($E | 1))",
                   "($E % ($u | 1))",
                   "(uint)((int)$E / ((int)($E % 7) - 9))",
                   "(uint)(w / ($E | 1))",
                   "in[$I]",
                   "in[$I]",
                   "in[$I * 2]",
                   "in[$I * 3 + $n]",
                   "in[$I * 7]",
                   "in[$E & 65535]",
                   "p[$E & 7]",
                   "p[$u & 7]",
                   "*walk",
                   "(uint)((global const uchar*)in)[$I]",
                   "(uint)((global const ushort*)in)[$I * 2]",
                   "(id > 0 ? in[id - 1] : 7)",
                   "(uint)s.c[$E & 3]",
                   "(uint)((float)($E & 1023) * 0.75f)",
                   "rotate($E, $E)"});
  }

  std::string condition() {
    if (depth_ > 8) return expand("$v & 1");
    return one_of({"($E & 1)", "$E % 3 == 0", "$I < $U % 64", "$I < 32", "$I == 0", "$I > 15",
                   "$U & 1", "$E < $E", "($C && $C)", "($C || $C)", "id < total - 5", "y & 1"});
  }

  std::string statement() {
    if (may_return_ && below(8) == 0) return expand("if ($C) return;\n");
    if (ends_nesting(8)) {
      return one_of({"$v = $E;\n",
                     "$v += $E;\n",
                     "$v = $I;\n",
                     "p[$E & 7] = $E;\n",
                     "p[$u & 7] += $E;\n",
                     "out[($n & 3) * total + id] = $E;\n",
                     "out[4 * total + id * 4 + ($n & 3)] += $E;\n",
                     "out[12 * total - 1 - id] = $E;\n",
                     "vstore4(q, total + id, out);\n",
                     "q += vload4($I, in);\n",
                     "q = q.wzxy * $E + vload4(0, in + $I);\n",
                     "q.z ^= $E;\n",
                     "q.xyz += vload3($I, in);\n",
                     "w = w * 77777 + $E;\n",
                     "s.c[$E & 3] = $E;\n",
                     "s.h[$E & 1] += $E;\n",
                     "walk += $u & 1;\n",
                     "atomic_add(sums + $n, $E);\n",
                     "atomic_max(sums + 8 + ($E & 7), $E);\n",
                     "atomic_xor(sums + 16 + (y & 7), $E);\n"});
    }
    return one_of(
        {"$S$S", "if ($C) {\n$S}\n", "if ($C) {\n$S} else {\n$S}\n",
         "for (uint i# = 0; i# < (a & 7); ++i#) {\n$v += in[id + i# * 9];\n$L}\n",
         "for (uint i# = 0, n# = $E & 7; i# < n#; ++i#) {\n$L$v ^= i#;\n$L}\n",
         "for (uint i# = $I; i# < 150; i# += 40) {\n$v += in[i#];\n$L}\n",
         "{ uint i# = 0; do {\n$L} while (++i# < 5 && $C); $v += i#; }\n",
         "switch ($E & 3) {\ncase 0: $S case 1: $S break;\ncase 2: break;\ndefault: $S}\n",
         ("for (uint i# = 0; i# < 3; ++i#) for (uint j# = 0; j# < (b & 7); ++j#) {\n"
          "if ($C) goto out#;\n$L}\n$S out#:;\n"),
         "{ uint i# = 0; if ($C) goto in#;\nagain#: $S in#: $S if (++i# < 3) goto again#; }\n"});
  }

  std::string in_loop() {
    return one_of({"$S", "$S", "if ($C) break;\n$S", "if ($C) continue;\n$S"});
  }

  // Run by all work-items of a group together.
  std::string group_statement() {
    if (ends_nesting(8)) {
      return one_of({"$S", "$u = $U + 1;\n", "barrier(CLK_LOCAL_MEM_FENCE);\n",
                     ("shared[lid] = $E; barrier(CLK_LOCAL_MEM_FENCE);\n"
                      "$v += shared[$E % items]; barrier(CLK_LOCAL_MEM_FENCE);\n"),
                     ("shared[lid] = $E; barrier(CLK_LOCAL_MEM_FENCE);\n"
                      "$u = shared[0]; barrier(CLK_LOCAL_MEM_FENCE);\n"),
                     ("if (lid == 0) count = 0; barrier(CLK_LOCAL_MEM_FENCE);\n"
                      "if ($C) atomic_inc(&count); barrier(CLK_LOCAL_MEM_FENCE);\n"
                      "$u = count; barrier(CLK_LOCAL_MEM_FENCE);\n"),
                     "if (lx < $U % 40) {\n$S} barrier(CLK_LOCAL_MEM_FENCE);\n"});
    }
    // `v0 * v0 + v0` is always even, which the compiler is unlikely to know.
    return one_of({"$G$G", "$G$S$G", "if ($U & 1) {\n$G}\n", "if ($U & 2) {\n$G} else {\n$G}\n",
                   "if (((v0 * v0 + v0) ^ $u) & 1) {\n$G}\n",
                   "for (uint i# = 0; i# < (b & 3) + 1; ++i#) {\n$G walk += 3;\n$G}\n",
                   "for (uint i# = 0; i# < 4; ++i#) {\n$G if ($U % 3 == 0) break;\n$G}\n",
                   "for (uint i# = lid; i# < 2 * items; i# += items) {\n$v += in[i#];\n$G}\n"});
  }

  std::mt19937_64 random_;
  bool uses_groups_;
  bool may_return_ = !uses_groups_;
  unsigned depth_ = 0;
  unsigned names_ = 0;
};

}  // namespace

RandomKernel make_random_kernel(uint64_t seed) {
  return Generator(seed).generate();
}

}  // namespace plait::test
