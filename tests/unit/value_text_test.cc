// The text of expressions, lanes and backtraces.

#include <random>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/debug/commands/backtrace.h"
#include "client/debug/inspect/expressions.h"
#include "client/lib/arrays/lanes.h"
#include "client/lib/arrays/outliers.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

std::string Marked(const std::string& expression) {
  return *debug::ReplaceAccesses(expression, [](const std::string& access, bool is_step) {
    return is_step ? "<" + access + ">" : "{" + access + "}";
  });
}

TEST(Accesses, AreFoundFromTheInsideOut) {
  for (const auto& [expression, marked] :
       {std::pair{"a * b", "a * b"},
        {"a * *b@3", "a * {*b}@3"},
        {"p[i[0]].x->y = 1.5", "{<<p[{i[0]}]>.x>->y} = 1.5"},
        {"*(float*)p + (int)*q", "{*(float*)p} + (int){*q}"},
        {"(a)*b", "(a)*b"},
        {"&p[1] == q && r[2]", "&p[1] == q && {r[2]}"},
        {"sizeof p[0]", "sizeof p[0]"},
        {"v.get()[2]++", "{v.get()[2]}++"},
        {R"("%d a[1]", 'f(int*)::x'[0])", R"("%d a[1]", {'f(int*)::x'[0]})"}})
    EXPECT_EQ(Marked(expression), marked);
}

TEST(Accesses, AnyTextStaysAsItIs) {
  std::mt19937 random(20);  // NOLINT: the same run each time.
  const auto keep = [](const std::string& access, bool /*is_step*/) { return access; };
  for (int round = 0; round < 3000; ++round) {
    std::string text(round == 0 ? 5000 : 0, '(');
    for (size_t size = random() % 24; size > 0; --size)
      text += "ab1*&.->[]()'\"\\,=@$\xff"[random() % 20];
    ASSERT_EQ(*debug::ReplaceAccesses(text, keep), text);
  }
}

TEST(Accesses, OnlyCallsAndAssignmentsAreSideEffects) {
  for (const char* pure :
       {"a == b", "a <= b[1]", "(float*)(p)", "$_element(m, 1).x", "m[\"a=f(\"]", "sizeof(a)"})
    EXPECT_FALSE(debug::HasSideEffect(pure)) << pure;
  for (const char* impure : {"a = 1", "a <<= 1", "i++", "f (1)", "(*f)(1)", "v.at(1)"})
    EXPECT_TRUE(debug::HasSideEffect(impure)) << impure;
}

TEST(Lanes, TakeFewRows) {
  std::vector<arrays::Lane> lanes;
  for (const char* value : {"0", "2", "4", "6", "9", "1.5", "1.5", "1.5", "0.1", "0.7", "0.2",
                            "nan", "0x10", "0x14", "0x18", "0x1c"})
    lanes.push_back({absl::StrCat(lanes.size()), value, std::string(value) == "nan"});
  std::string rows;
  for (const arrays::Lane& row : arrays::CompactLanes(lanes))
    absl::StrAppend(&rows, row.name, ": ", row.value, "\n");
  EXPECT_EQ(rows,
            "0 to 3: 0 to 6, in steps of 2\n4: 9\n5 to 7: 1.5\n8 to 10: 0.1, 0.7, 0.2\n11: nan\n"
            "12 to 15: 0x10 to 0x1c, in steps of 4\n");
}

TEST(Lanes, AStructureStandsOutByOneMember) {
  std::vector<arrays::Sample> samples(32);
  for (int i = 0; i < 32; ++i)
    samples[i] = {i, absl::StrCat("{x = ", i, ", y = {",
                                  i == 5 ? "nan(0x1)" : absl::StrCat(i * 0.5), ", 2}}")};
  std::vector<bool> expected(32);
  expected[5] = true;
  EXPECT_EQ(arrays::FindOutliers(samples), expected);
}

TEST(Backtraces, KeepTheCallThatTheUserMade) {
  const std::string driver =
      "#0  0x00007f01 in ioctl () from /lib/libc.so.6\n#1  0x00007f02 in ?? () from "
      "/lib/libcuda.so.1\n"
      "#2  0x00007f03 in ?? () from /lib/libcuda.so.1\n#3  0x00005503 in __cudart1054 ()\n";
  const std::string own =
      "#4  0x00005504 in cudaDeviceSynchronize ()\n#5  0x00005505 in main () at /src/a.cu:9\n";
  EXPECT_EQ(debug::FoldBacktrace("Thread 1:\n" + driver + own),
            "Thread 1:\n#0-#3  4 library frames in libc.so.6, libcuda.so.1 (`bt -no-filters` shows "
            "them)\n" +
                own);
  // With no line anywhere, the names are all that there is.
  EXPECT_EQ(debug::FoldBacktrace(driver), driver);
}

TEST(Words, AMisspellingHasANearestOne) {
  EXPECT_EQ(NearestWord("enviroment", {"env", "environment"}), "environment");
  EXPECT_EQ(NearestWord("cwd", {"env", "args"}), "");
}

}  // namespace
}  // namespace jdbg::test
