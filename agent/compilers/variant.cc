#include "agent/compilers/variant.h"

#include <re2/re2.h>

#include <algorithm>
#include <future>
#include <set>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/compilers/variant_compiler.h"
#include "base/bytes.h"
#include "base/elf_image.h"
#include "base/probe_names.h"
#include "base/status.h"
#include "base/text.h"
#include "recorder/variant_format.h"

namespace jdbg::agent {
namespace {

struct GpuCode {
  static GpuCode Of(const Path& file) {
    const absl::StatusOr<ElfImage> image = ElfImage::Open(file);
    if (!image.ok()) return {};
    const absl::string_view unlinked = image->BytesOf("__nv_relfatbin");
    const bool needs_link = image->header().e_type == ET_REL && !unlinked.empty();
    return {std::string(needs_link ? unlinked : image->BytesOf(".nv_fatbin")), needs_link};
  }

  std::vector<absl::string_view> Split() const {
    std::vector<absl::string_view> fatbins;
    for (size_t at = 0; at < bytes.size();) {
      const auto start = Load<recorder::FatbinStart>(bytes, at);
      if (start.magic == recorder::kFatbinMagic) fatbins.push_back(Slice(bytes, at, start.bytes()));
      at += start.magic == recorder::kFatbinMagic ? std::max<size_t>(fatbins.back().size(), 8) : 8;
    }
    return fatbins;
  }

  bool Names(const std::string& file) const { return absl::StrContains(bytes, file + '\0'); }

  std::string bytes;
  // It is of separate compilation.
  bool needs_link = false;
};

// The CPU's code finds these by names that nvcc makes up.
bool HasPrivateNames(absl::string_view original, absl::string_view variant) {
  static const LazyRE2 kName = {R"((_(?:GLOBAL__N_|INTERNAL)_[[:xdigit:]]{8}_\w{1,64}))",
                                RE2::Latin1};
  re2::StringPiece rest(original.data(), original.size());
  std::set<std::string> names;
  for (std::string name; RE2::FindAndConsume(&rest, *kName, &name);) names.insert(name);
  return std::ranges::all_of(names, [&](auto& name) { return absl::StrContains(variant, name); });
}

class VariantBuild {
 public:
  VariantBuild(const v1::VariantRequest& request, const VariantCompiler& compiler)
      : request_(request), compiler_(compiler), calls_(ListNvccCalls(request.calls_folder())) {}

  absl::Status Run(v1::VariantResponse& response) {
    if (calls_.empty()) {
      return absl::FailedPreconditionError(
          "jdbg has not seen nvcc build it, as with --keep-flags or a hit in ccache");
    }
    RETURN_IF_ERROR(Make(ChooseSources()));
    RETURN_IF_ERROR(Make(ChooseLinks()));
    if (!unlinked_.empty()) {
      return absl::FailedPreconditionError(
          "it is in a static library with separate compilation, which jdbg cannot link again");
    }
    response.mutable_compiled_files()->Add(compiled_.begin(), compiled_.end());
    return absl::OkStatus();
  }

 private:
  using Calls = std::vector<const NotedCall*>;

  Calls ChooseSources() const {
    Calls chosen;
    for (const NotedCall& noted : calls_) {
      if (!CompilesSource(noted.call)) continue;
      const GpuCode code = GpuCode::Of(noted.call.output());
      const auto& words = noted.call.words();
      const bool has_lines =
          std::ranges::count(words, "-G") + std::ranges::count(words, "-lineinfo") > 0;
      const auto may_have = [&](const v1::VariantRequest::File& file) {
        const auto is_file = [&](const std::string& word) {
          return Path(word).filename() == file.name();
        };
        return has_lines ? code.Names(file.name())
                         : !file.name().ends_with(".cu") || std::ranges::any_of(words, is_file);
      };
      if (std::ranges::any_of(request_.files(), may_have)) chosen.push_back(&noted);
    }
    return chosen;
  }

  Calls ChooseLinks() {
    Calls chosen;
    objects_ = unlinked_;
    for (const NotedCall& noted : calls_) {
      bool links = false;
      for (const std::string& word : noted.call.words()) {
        const Path object = (Path(noted.call.folder()) / word).lexically_normal();
        links |= objects_.contains(object);
        unlinked_.erase(object);
      }
      if (links) chosen.push_back(&noted);
    }
    return chosen;
  }

  absl::Status Make(const Calls& calls) {
    const size_t at_once = std::max(1U, std::thread::hardware_concurrency());
    for (size_t first = 0; first < calls.size(); first += at_once) {
      std::vector<std::future<absl::StatusOr<Path>>> outputs;
      for (size_t i = first; i < std::min(first + at_once, calls.size()); ++i) {
        outputs.push_back(
            std::async(std::launch::async, [&, i] { return compiler_.Run(*calls[i], objects_); }));
      }
      for (size_t i = 0; i < outputs.size(); ++i) {
        ASSIGN_OR_RETURN(const Path output, outputs[i].get());
        RETURN_IF_ERROR(Keep(calls[first + i]->call.output(), output));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Keep(const Path& built, const Path& output) {
    const GpuCode variant = GpuCode::Of(output);
    bool has_probe = false;
    for (int i = 0; i < request_.files_size(); ++i) {
      if (!variant.Names(request_.files(i).name() + kProbedLineSuffix)) continue;
      compiled_.insert(i);
      has_probe = true;
    }
    if (has_probe && variant.needs_link) unlinked_[built] = output;
    if (!has_probe || variant.needs_link) return absl::OkStatus();

    const GpuCode original = GpuCode::Of(built);
    const std::vector<absl::string_view> before = original.Split();
    const std::vector<absl::string_view> after = variant.Split();
    if (before.size() != after.size() || !HasPrivateNames(original.bytes, variant.bytes))
      return absl::FailedPreconditionError("nvcc gives its kernels other names each time");
    const std::string& prefix = request_.output_prefix();
    for (size_t i = 0; i < before.size(); ++i) {
      if (!absl::StrContains(after[i], kProbedLineSuffix)) continue;
      const recorder::VariantName name =
          recorder::NameOfVariant({before[i].data(), before[i].size()});
      RETURN_IF_ERROR(ReplaceFile(prefix + name.data(), after[i]));
      RETURN_IF_ERROR(ReplaceFile(prefix + recorder::NameOfSize(before[i].size()).data(), ""));
    }
    return absl::OkStatus();
  }

  const v1::VariantRequest& request_;
  const VariantCompiler& compiler_;
  const std::vector<NotedCall> calls_;
  // The new objects of separate compilation, by the build's.
  std::map<Path, Path> objects_;
  std::map<Path, Path> unlinked_;
  std::set<int> compiled_;
};

}  // namespace

v1::VariantResponse BuildVariant(const v1::VariantRequest& request) {
  v1::VariantResponse response;
  const absl::StatusOr<VariantCompiler> compiler = VariantCompiler::Create(request);
  const absl::Status status =
      compiler.ok() ? VariantBuild(request, *compiler).Run(response) : compiler.status();
  if (absl::IsInvalidArgument(status)) {
    response.set_failure("it does not compile");
    response.set_diagnostics(std::string(status.message()));
  } else {
    response.set_failure(Printable(status.message()));
  }
  return response;
}

}  // namespace jdbg::agent
