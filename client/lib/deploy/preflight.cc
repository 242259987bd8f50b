#include "client/lib/deploy/preflight.h"

#include <algorithm>
#include <future>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/link_facts.h"
#include "base/text.h"
#include "client/lib/deploy/binary_checks.h"
#include "proto/fields.h"
#include "proto/findings.h"

namespace jdbg {
namespace {

using Library = v1::FindLibrariesResponse::Library;
// A CPU, and the board's folders that are searched first. Most files of a deploy share one.
using Search = std::pair<uint16_t, std::vector<std::string>>;

constexpr const char* kLibraryCheck = "libraries";
constexpr const char* kGlibc = "libc.so.6";
constexpr size_t kMaxFilesNamed = 3;

struct Binary {
  const FileSet::Item* item;
  uint16_t machine;
  LinkFacts links;
  // Without their bytes.
  std::vector<FatbinEntry> gpu_code;
  int cuda = 0;
};

class Checker {
 public:
  Checker(AgentClient& agent, const FileSet& files, const PreflightOptions& options)
      : agent_(agent), board_(agent.target().name()), files_(files), options_(options) {
    std::vector<std::string> lists = options.library_paths;
    lists.push_back(ValueOf(agent.login_environment(), "LD_LIBRARY_PATH"));
    library_path_ = absl::StrSplit(absl::StrJoin(lists, ":"), ':', absl::SkipEmpty());
  }

  absl::StatusOr<std::vector<v1::Finding>> Run(const v1::FindLibrariesRequest& deploy) {
    for (const auto& [path, item] : files_.items()) {
      if (item.entry.kind() == v1::FileEntry::KIND_SYMLINK) CheckLink(item);
      if (MayBeCode(item.entry)) CheckFile(item);
    }
    auto gpus = std::async(std::launch::async, &Checker::AskForGpus, this);
    std::map<Search, std::vector<const Binary*>> by_search;
    for (const Binary& binary : binaries_) {
      if (!binary.links.libraries.empty()) by_search[SearchOf(binary)].push_back(&binary);
    }
    for (const auto& [search, binaries] : by_search) {
      RETURN_IF_ERROR(CheckLibraries(deploy, search, binaries));
    }
    ASSIGN_OR_RETURN(const v1::DescribeResponse board, gpus.get());
    for (const Binary& binary : binaries_) {
      Note(*binary.item,
           CheckGpuCode(binary.gpu_code, {board.gpus().begin(), board.gpus().end()}, board_));
      Note(*binary.item, CheckCudaVersion(binary.cuda, board.identity(), board_));
    }
    return Summarise();
  }

 private:
  void Note(const FileSet::Item& item, const Verdict& verdict) {
    if (!verdict) return;
    auto& [finding, paths] = notes_[verdict->cause()];
    finding = *verdict;
    paths.insert(item.entry.path());
  }

  std::vector<v1::Finding> Summarise() const {
    std::vector<v1::Finding> findings;
    for (const auto& [cause, note] : notes_) {
      std::vector<std::string> names(note.second.begin(), note.second.end());
      const size_t more = names.size() - std::min(names.size(), kMaxFilesNamed);
      names.resize(names.size() - more);
      findings.emplace_back(note.first)
          .set_cause(Printable(absl::StrCat(absl::StrJoin(names, ", "),
                                            more > 0 ? absl::StrCat(" and ", more, " more") : "",
                                            ": ", cause)));
    }
    return findings;
  }

  void CheckLink(const FileSet::Item& item) {
    const Path target = item.entry.link_target();
    const Path inside = (Path(item.entry.path()).parent_path() / target).lexically_normal();
    // One that leads nowhere here, or to a device, is meant for the board.
    const bool leads_to_ours = IsFile(item.source) || IsFolder(item.source);
    if (!leads_to_ours || inside == "." || files_.items().contains(*inside.begin())) return;
    Note(item, Warning("links", "a link out of the deploy, which may lead nowhere on the board",
                       "Deploy the file itself, or make the link relative."));
  }

  void CheckFile(const FileSet::Item& item) {
    const absl::StatusOr<ElfImage> image = ElfImage::Open(item.original);
    // Scripts, and firmware for other chips, are data here.
    const std::optional<Cpu> cpu = image.ok() ? CpuOfElf(image->header().e_machine) : std::nullopt;
    if (!cpu) return;
    if (const Verdict wrong = CheckCpu(*cpu, board_, agent_.hello().architecture())) {
      return Note(item, wrong);
    }
    Binary& binary =
        binaries_.emplace_back(Binary{&item, cpu->machine, LinkFacts::Of(*image),
                                      ListFatbinEntries(image->BytesOf(kFatbinSection))});
    // A library without symbols is somebody else's.
    if (options_.expects_debug_information &&
        (IsProgram(item.entry) || !image->BytesOf(".symtab").empty())) {
      Note(item, CheckDebugInformation(*image, binary.gpu_code));
    }
    const auto cubin = std::ranges::find(binary.gpu_code, false, &FatbinEntry::is_ptx);
    if (cubin != binary.gpu_code.end()) binary.cuda = cubin->CudaVersion();
    for (FatbinEntry& entry : binary.gpu_code) entry.stored = {};
  }

  absl::StatusOr<v1::DescribeResponse> AskForGpus() const {
    const auto has_kernels = [](const Binary& binary) { return !binary.gpu_code.empty(); };
    if (std::ranges::none_of(binaries_, has_kernels)) return v1::DescribeResponse();
    v1::DescribeRequest request;
    request.set_gpus(true);
    request.set_identity(true);
    return agent_.Describe(request);
  }

  Search SearchOf(const Binary& binary) const {
    std::vector<std::string> folders = library_path_;
    folders.insert(folders.end(), binary.links.run_path.begin(), binary.links.run_path.end());
    std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
    return {binary.machine, folders};
  }

  absl::Status CheckLibraries(v1::FindLibrariesRequest request, const Search& search,
                              const std::vector<const Binary*>& binaries) {
    std::set<std::string> names = {kGlibc};
    for (const Binary* binary : binaries) {
      if (!binary->links.interpreter.empty()) names.insert(binary->links.interpreter);
      names.insert(binary->links.libraries.begin(), binary->links.libraries.end());
    }
    request.mutable_names()->Add(names.begin(), names.end());
    request.set_machine(search.first);
    *request.mutable_folders() = ToField(search.second);

    *request.mutable_replaced_origins() = ToField(files_.origins());
    ASSIGN_OR_RETURN(const v1::FindLibrariesResponse found, agent_.FindLibraries(request));
    on_board_.clear();
    for (const Library& library : found.libraries()) on_board_[library.name()] = library;
    for (const Binary* each : binaries) {
      const Binary& binary = *each;
      const std::string& interpreter = binary.links.interpreter;
      if (!interpreter.empty() && !on_board_.contains(interpreter)) {
        Note(
            *binary.item,
            Failed("interpreter",
                   absl::StrCat("is started by ", interpreter, ", which '", board_, "' lacks"),
                   "Build it for the board's C library with `jdbg build`, or link it statically."));
        continue;
      }
      for (const std::string& name : binary.links.libraries) CheckLibrary(binary, name);
    }
    return absl::OkStatus();
  }

  // Programs start in the deploy's folder, so a relative folder is relative to that.
  const FileSet::Item* FindOnItsPath(const Binary& binary, const std::string& name) const {
    const std::string origin = Path(".") / Path(binary.item->entry.path()).parent_path();
    for (const auto* folders : {&binary.links.run_path, &library_path_}) {
      for (const std::string& folder : *folders) {
        const Path place =
            absl::StrReplaceAll(folder, {{"$ORIGIN", origin}, {"${ORIGIN}", origin}});
        const auto found = files_.items().find((place / name).lexically_normal());
        if (found != files_.items().end()) return &found->second;
      }
    }
    return nullptr;
  }

  void CheckLibrary(const Binary& binary, const std::string& name) {
    if (FindOnItsPath(binary, name) != nullptr) return;
    if (const auto found = on_board_.find(name); found != on_board_.end()) {
      const auto needed = binary.links.needed_versions.find(name);
      if (needed == binary.links.needed_versions.end()) return;
      Library library = found->second;
      // libm and the like are of the same release.
      if (on_board_.contains(kGlibc)) library.set_release(on_board_.at(kGlibc).release());
      return Note(*binary.item, CheckVersions(needed->second, library, board_));
    }
    const auto deployed = std::ranges::find_if(files_.items(), [&](const auto& item) {
      return item.first == name || item.first.ends_with("/" + name);
    });
    if (deployed == files_.items().end()) {
      Note(*binary.item,
           Failed(kLibraryCheck, absl::StrCat("needs ", name, ", which '", board_, "' lacks"),
                  "Install its package on the board, or deploy the library too. If it is in a "
                  "folder of its own there, set LD_LIBRARY_PATH in a launch of jdbg.toml."));
    } else if (IsProgram(binary.item->entry)) {
      // A plugin gets the libraries that its program has loaded.
      Note(*binary.item,
           Warning(
               kLibraryCheck, absl::StrCat("does not look for ", name, " at ", deployed->first),
               "Link it with an rpath that begins with $ORIGIN, or run it with LD_LIBRARY_PATH."));
    }
  }

  AgentClient& agent_;
  const std::string board_;
  const FileSet& files_;
  const PreflightOptions& options_;
  std::vector<std::string> library_path_;
  std::vector<Binary> binaries_;
  std::map<std::string, Library> on_board_;
  // By cause: a finding, and the files that it is about.
  std::map<std::string, std::pair<v1::Finding, std::set<std::string>>> notes_;
};

}  // namespace

absl::StatusOr<std::vector<v1::Finding>> Preflight(AgentClient& agent, const FileSet& files,
                                                   const v1::Checkout& checkout,
                                                   const std::string& deploy,
                                                   const PreflightOptions& options) {
  v1::FindLibrariesRequest request;
  *request.mutable_checkout() = checkout;
  request.set_deploy(deploy);
  return Checker(agent, files, options).Run(request);
}

}  // namespace jdbg
