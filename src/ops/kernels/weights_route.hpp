// Lists for each expert the lines that chose it, in order, after their count. A last list has the
// lines that chose none. A group takes one list, and each of its threads a stretch of the lines.
#include "tensors.hpp"

SHARED int counts[threads];

void run(const Arguments& p) {
  const Index expert = group_id();
  const Index stretch = divide_up(p.lines, threads);
  const auto for_each_member = [&](auto visit) {
    const Index first = thread_id() * stretch;
    for (Index line = first; line < min(first + stretch, p.lines); ++line) {
      const Index choice = load<1>(p.choices, {line})[0];
      if ((choice >= 0 && choice < p.experts ? choice : p.experts) == expert) visit(line);
    }
  };
  int count = 0;
  if constexpr (threads > 1) {
    for_each_member([&](Index) { ++count; });
    counts[thread_id()] = count;
    meet();
    count = 0;
    for (int earlier = 0; earlier < thread_id(); ++earlier) count += counts[earlier];
  }
  GLOBAL int* list = p.members.start + index_of(p.members, {0, expert});
  for_each_member([&](Index line) { list[++count] = line; });
  if (thread_id() == threads - 1) list[0] = count;
}
