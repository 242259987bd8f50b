// Usage: memory_bugs KIND BUG. Tests find its lines by their comments.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "driver.h"

namespace {

void Launch(const char* kernel, Handle data, long index, float value = 1) {
  Handle function = 0;
  void* parameters[] = {&data, &index, &value};
  cuModuleGetFunction(&function, 0, kernel);
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, nullptr);
}

Handle Allocate(const std::string& kind, size_t bytes) {
  Handle data = 0;
  size_t pitch = 0;
  if (kind == "device") cuMemAlloc_v2(&data, bytes);                              // device
  if (kind == "pitched") cuMemAllocPitch_v2(&data, &pitch, 400, bytes / 512, 4);  // pitched
  if (kind == "async") cuMemAllocAsync(&data, bytes, 0);                          // async
  if (kind == "mapped") cuMemHostAlloc(&data, bytes, 2);                          // mapped
  if (kind == "managed") cuMemAllocManaged(&data, bytes, 1);                      // managed
  return data;
}

int Free(const std::string& kind, Handle data) {
  if (kind == "async") return cuMemFreeAsync(data, 0);
  return kind == "mapped" ? cuMemFreeHost(data) : cuMemFree_v2(data);
}

// Allocates and frees at random, and prints the most megabytes that were in use beyond its own.
int Churn(const std::string& kind) {
  std::mt19937 random(18);  // NOLINT: the same run each time.
  std::vector<std::pair<Handle, size_t>> live;
  size_t own = 0;
  size_t extra = 0;
  for (int step = 0; step < 6000; ++step) {
    if (live.size() < 1500 && (live.empty() || random() % 3 != 0)) {
      const size_t bytes = 4 * (1 + random() % (size_t{1} << random() % 21));
      const Handle data = Allocate(kind, bytes);
      if (data == 0 || data % 512 != 0) return 1;
      Launch(kPut, data, 0);
      Launch(kPut, data, static_cast<long>(bytes / 4 - 1));
      live.emplace_back(data, bytes);
      own += bytes;
    } else {
      std::swap(live[random() % live.size()], live.back());
      if (Free(kind, live.back().first) != 0) return 2;
      own -= live.back().second;
      live.pop_back();
    }
    extra = std::max(extra, std::max(BytesInUse(), own) - own);
  }
  cuDevicePrimaryCtxReset_v2(0);
  printf("%zu\n", extra >> 20);
  return BytesInUse() == 0 ? cuCtxSynchronize() : 3;
}

void WriteNumbers(const std::string& bug, Handle data) {
  static float unknown = 0;
  *reinterpret_cast<float*>(data + 8) = NAN;  // NOLINT
  Launch(kPut, data, 2, NAN);
  Launch(kPut, reinterpret_cast<Handle>(&unknown), 0, NAN);
  if (bug == "nan") Launch(kPut, data + 40, 700, NAN);  // nan
  if (bug == "inf") Launch(kPut, data, 2, -INFINITY);   // inf
  cuMemsetD8_v2(data + 80, 0xff, 8);
  Launch(kPut, data, 0);
  if (bug == "recycled") Launch(kPut, data, 21, NAN);  // recycled
  puts("launched");
}

// Each goes one byte too far in the bug of its name.
void Copy(const std::string& bug, Handle data, size_t bytes) {
  std::vector<char> host(bytes + 1);
  const auto length = [&](const char* name) { return bytes - 8 + (bug == name ? 1 : 0); };
  int result = cuMemcpyHtoD_v2(data + 8, host.data(), length("upload"));  // upload
  result += cuMemcpyDtoH_v2(host.data(), data + 8, length("download"));   // download
  result += cuMemsetD8_v2(data + 8, 0, length("memset"));                 // memset
  if (result != 0) puts("refused");
}

// Each ends at the last of 4,000 bytes, or one element later in the bug of its name.
void CopyRows(const std::string& bug, Handle data) {
  std::vector<char> memory(8192);
  const auto host = reinterpret_cast<Handle>(memory.data());
  const auto more = [&](const char* name) -> size_t { return bug == name ? 1 : 0; };
  const Rows rows{.from = {.x = 20, .y = 1, .memory = kOnDevice, .device = data, .pitch = 512},
                  .to = {.memory = kOnHost, .host = host, .pitch = 512},
                  .width = 396 + more("rows"),
                  .height = 7};
  const Slices slices{
      .from = {.memory = kOnHost, .host = host, .pitch = 512, .rows = 4},
      .to = {.x = 16, .y = 1, .z = 1, .memory = kUnified, .device = data, .pitch = 512, .rows = 2},
      .width = 400 + more("slices"),
      .height = 1,
      .depth = 3};
  int result = cuMemcpy2D_v2(&rows);                                 // rows
  result += cuMemcpy3DAsync_v2(&slices, 0);                          // slices
  result += cuMemsetD32_v2(data, 0, 1000 + more("words"));           // words
  result += cuMemsetD2D16_v2(data, 512, 0, 208 + more("image"), 8);  // image
  result += cuMemsetD2D16_v2(data, 512, 0, 0, 100);
  result += cuMemsetD32_v2(data + 4000, 0, more("at the end"));  // at the end
  result += cuMemsetD32_v2(data + 4200, 0, more("beyond"));      // beyond
  result += cuMemsetD32_v2(data + 8, 0, 0 - more("negative"));   // negative
  if (result != 0) puts("refused");
}

// The same, by the rarer calls.
void CopyInOtherWays(const std::string& bug, Handle data) {
  std::vector<char> memory(8192);
  const auto large = reinterpret_cast<Handle>(memory.data());
  constexpr size_t kPointer = 1;
  constexpr size_t kArray = 2;
  const auto more = [&](const char* name) -> size_t { return bug == name ? 1 : 0; };
  const auto copy = [&](const char* name) {
    return Slices{.from = {.memory = kOnDevice, .device = data},
                  .to = {.memory = kOnDevice, .device = large},
                  .width = 4000 + more(name),
                  .height = 1,
                  .depth = 1};
  };
  const auto set = [&](const char* name) { return SetNode{data, 0, 0, 1, 4000 + more(name), 1}; };
  const Handle to[] = {large, large};
  const Handle from[] = {data, data};
  const size_t sizes[] = {8, 4000 + more("batch")};
  const BatchedSlices boxes[] = {
      {{kPointer, data, 512, 3}, {kPointer, large}, 416 + more("box"), 2, 3},
      {{kArray, 5}, {kPointer, data}, 500 + more("texels"), 1, 1}};
  const Slices node = copy("node");
  const SetNode update = set("update");
  const AnyCopyNode any_copy{.copy = copy("any copy")};
  const AnySetNode any_set{.set = set("any set")};
  int result = cuMemcpyPeer(large, 0, data, 0, 4000 + more("peer"));        // peer
  result += cuMemcpyDtoA_v2(5, 0, data, 4000 + more("to array"));           // to array
  result += cuMemcpyAtoD_v2(data, 5, 0, 4000 + more("from array"));         // from array
  result += cuMemcpyBatchAsync_v2(to, from, sizes, 2);                      // batch
  result += cuMemcpy3DBatchAsync_v2(2, boxes);                              // boxes
  result += cuGraphAddMemcpyNode(nullptr, 0, nullptr, 0, &node);            // node
  result += cuGraphExecMemsetNodeSetParams(0, 0, &update);                  // update
  result += cuGraphAddNode_v2(nullptr, 0, nullptr, nullptr, 0, &any_copy);  // any copy
  result += cuGraphNodeSetParams(0, &any_set);                              // any set
  if (result != 0) puts("refused");
}

void PrintRange(Handle data) {
  constexpr int kStartAndSize[] = {11, 12};
  Handle start = 0;
  size_t sizes[2] = {};
  void* values[] = {&start, &sizes[0]};
  cuPointerGetAttributes(2, kStartAndSize, values, data + 8);
  cuPointerGetAttribute(&sizes[1], kStartAndSize[1], data + 8);
  printf("from %zu, %zu and %zu bytes\n", start - data, sizes[0], sizes[1]);
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string kind = words[1];
  const std::string bug = words[2];
  if (bug == "churn") return Churn(kind);
  const long count = kind == "pitched" ? 1024 : 1000;
  const Handle data = Allocate(kind, count * 4);
  const Handle other = Allocate("device", 4000);
  Launch(kPut, data, 0);
  cuCtxSynchronize();
  if (bug == "nan" || bug == "inf" || bug == "old" || bug == "recycled") WriteNumbers(bug, data);
  Copy(bug, data, count * 4);
  CopyRows(bug, data);
  CopyInOtherWays(bug, data);
  if (bug == "range") PrintRange(data);
  if (bug == "twice") Free(kind, data);
  if (bug == "twice") return Free(kind, data) == 1 ? 0 : 1;
  if (bug == "read") Launch(kGet, data, count + 200);              // read
  if (bug == "write" || bug == "both") Launch(kPut, data, count);  // write
  if (bug == "both") Launch(kPut, data, 5);                        // innocent
  if (bug == "before") Launch(kPut, data, -2);                     // before
  if (bug == "freed" || bug == "write") Launch(kGet, data, 0);
  if (bug == "freed") Free(kind, data);
  if (bug == "freed") Launch(kPut, data, 3);  // freed
  if (bug == "write") Launch(kPut, other, 0);
  if (bug != "before") cuCtxSynchronize();
  puts("done");
}
