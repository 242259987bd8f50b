#include "agent/compilers/flag_rewriter.h"

#include <re2/re2.h>
#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/shell.h"

namespace jdbg::agent {
namespace {

using Words = std::vector<std::string>;

bool Matches(const std::string& text, const char* pattern) {
  return RE2::FullMatch(text, RE2(pattern, RE2::Latin1));
}

bool HasMatch(const Words& words, const char* pattern) {
  const RE2 compiled(pattern, RE2::Latin1);
  return std::ranges::any_of(words,
                             [&](const auto& word) { return RE2::FullMatch(word, compiled); });
}

// What nvcc and the host's compilers have in common.
class Rewriter {
 protected:
  Rewriter(const v1::CompilerRules& rules, const CompilerCall& call)
      : rules_(rules), given_(call.arguments), out_{call.program} {}

  bool is_debug() const { return rules_.profile() == "debug"; }
  bool wants_lines() const { return rules_.profile() != "release"; }
  void Add(const Words& words) {
    out_.arguments.insert(out_.arguments.end(), words.begin(), words.end());
  }

  // Whether a flag of the host's compiler must go.
  bool DropsHostFlag(const std::string& flag) {
    const bool drops = (wants_lines() && (flag == "-s" || flag == "-g0" || flag == "-Wl,-s" ||
                                          flag == "-Wl,--strip-all")) ||
                       (rules_.has_cross() && flag.starts_with("-m") && flag.ends_with("=native"));
    if (drops) out_.overridden.insert(flag);
    return drops;
  }

  // A project that is written on a Jetson names the toolkit's folders, which are the host's here.
  void AddWithBoardsCuda(std::string word) {
    static const LazyRE2 kFolder = {
        R"((-[LI]|-isystem=?|)/usr/local/cuda[^/]*/+(?:targets/[^/]+/)?(lib|include)(?:64)?(/.*)?)",
        RE2::Latin1};
    std::string flag;
    std::string kind;
    std::string rest;
    if (!rules_.cross().cuda_folder().empty() &&
        RE2::FullMatch(word, *kFolder, &flag, &kind, &rest))
      word = absl::StrCat(flag, rules_.cross().cuda_folder(), "/", kind, rest);
    out_.arguments.push_back(std::move(word));
  }

  const v1::CompilerRules& rules_;
  const Words& given_;
  CompilerCall out_;
};

class HostRewriter : Rewriter {
 public:
  HostRewriter(const v1::CompilerRules& rules, const CompilerCall& call) : Rewriter(rules, call) {}

  CompilerCall Run() {
    const std::string name = out_.program.filename();
    const std::string& cross =
        name.find("++") == std::string::npos ? rules_.cross().c() : rules_.cross().cxx();
    if (!cross.empty() && Matches(name, R"((x86_64-\w+-(\w+-)?gnu-)?g(cc|\+\+).*)"))
      out_.program = cross;
    for (size_t i = 0; i < given_.size(); ++i) {
      if (i > 0 && given_[i - 1].starts_with("-X")) {
        Add({given_[i]});
      } else if (!DropsHostFlag(given_[i])) {
        AddWithBoardsCuda(given_[i]);
      }
    }
    if (wants_lines() && HasMatch(given_, R"([^-].*\.(c|cc|cpp|cxx|C))") &&
        !HasMatch(given_, "-E|-MM?")) {
      if (!HasMatch(given_, "-g(gdb)?[23]?")) Add({"-g"});
      if (rules_.needs_dwarf_4()) Add({"-gdwarf-4"});
    }
    return out_;
  }
};

class NvccRewriter : Rewriter {
 public:
  NvccRewriter(const v1::CompilerRules& rules, const CompilerCall& call) : Rewriter(rules, call) {}

  CompilerCall Run() {
    const auto& cross = rules_.cross().nvcc();
    if (!cross.empty()) {
      out_.program = cross[0];
      Add({cross.begin() + 1, cross.end()});
    }
    for (size_t i = 0; i < given_.size(); ++i) {
      const std::string& word = given_[i];
      const size_t sign = word.find('=');
      const std::string option = ShortName(word.substr(0, sign));
      if (option.empty() || (sign == std::string::npos && i + 1 == given_.size())) {
        TakeFlag(word);
      } else {
        TakeOption(option, sign == std::string::npos ? given_[++i] : word.substr(sign + 1));
      }
    }
    if (sets_gpu_) Add({absl::StrCat("-gencode=arch=compute_", gpu_, ",code=sm_", gpu_)});
    if (sets_profile_) AddProfile();
    return out_;
  }

 private:
  // Of the options whose values matter here, or could be taken for flags. Else empty.
  static std::string ShortName(const std::string& option) {
    static const auto& names =
        *new std::map<std::string, std::string>{{"--generate-code", "-gencode"},
                                                {"--gpu-architecture", "-arch"},
                                                {"--gpu-code", "-code"},
                                                {"--compiler-bindir", "-ccbin"},
                                                {"--target-directory", "-target-dir"},
                                                {"--dopt", "-dopt"},
                                                {"--ptxas-options", "-Xptxas"},
                                                {"--compiler-options", "-Xcompiler"},
                                                {"--linker-options", "-Xlinker"},
                                                {"--nvlink-options", "-Xnvlink"},
                                                {"-Xcicc", "-Xcicc"},
                                                {"-Xfatbin", "-Xfatbin"}};
    for (const auto& [long_name, name] : names) {
      if (option == long_name || option == name) return name;
    }
    return "";
  }

  void TakeFlag(const std::string& flag) {
    static const LazyRE2 kFull = {"-G|--device-debug"};
    static const LazyRE2 kNotInDebug = {"-dlto|--dlink-time-opt|-lto|--lto"};
    if (sets_profile_ && RE2::FullMatch(flag, *kFull)) {
      if (!is_debug()) out_.overridden.insert("-G");
    } else if (sets_profile_ && is_debug() && RE2::FullMatch(flag, *kNotInDebug)) {
      out_.overridden.insert(flag);
    } else if (!sets_profile_ || !wants_lines() ||
               (flag != "-lineinfo" && flag != "--generate-line-info")) {
      AddWithBoardsCuda(flag);
    }
  }

  void TakeOption(const std::string& option, const std::string& value) {
    if (option == "-gencode" || option == "-arch" || option == "-code") {
      return sets_gpu_ ? NoteGpus(value) : Add({option, value});
    }
    // The rules have their own.
    if (std::ranges::count(rules_.cross().nvcc(), option) > 0) return;
    if (option == "-dopt" && is_debug()) return void(out_.overridden.insert("-dopt"));
    if (!option.starts_with("-X")) return Add({option, value});
    // It is a list, and may be in quotes of its own. So it is rewritten only if a part must go.
    Words parts = absl::StrSplit(value, absl::ByAnyChar(", \""), absl::SkipEmpty());
    if (std::erase_if(parts, [&](const std::string& part) { return DropsPart(option, part); }) == 0)
      return Add({option, value});
    if (!parts.empty()) Add({option, absl::StrJoin(parts, ",")});
  }

  bool DropsPart(const std::string& option, const std::string& part) {
    if (option == "-Xcompiler" || option == "-Xlinker") return DropsHostFlag(part);
    if (option == "-Xfatbin")
      return sets_profile_ && wants_lines() && Matches(part, "--?compress.*");
    const bool drops = sets_profile_ && is_debug() && Matches(part, "(-O|--opt-level=)[1-9]");
    if (drops) out_.overridden.insert(option + " " + part);
    return drops;
  }

  void NoteGpus(const std::string& value) {
    static const LazyRE2 kGpu = {R"((?:sm|compute|lto)_(\d+)([af]?))"};
    re2::StringPiece rest = value;
    uint32_t number = 0;
    std::string suffix;
    if (!RE2::PartialMatch(value, *kGpu)) out_.overridden.insert("-arch=" + value);
    while (RE2::FindAndConsume(&rest, *kGpu, &number, &suffix)) {
      if (number != rules_.sm()) out_.overridden.insert(absl::StrCat("sm_", number));
      // Its code may use instructions that only this variant has.
      if (number == rules_.sm() && !suffix.empty()) gpu_ = absl::StrCat(number, suffix);
    }
  }

  void AddProfile() {
    if (!wants_lines()) return;
    if (is_debug() && !HasMatch(given_, "-G|--device-debug") && HasMatch(given_, R"(.*\.cu)"))
      out_.overridden.insert("optimised kernels");
    if (!HasMatch(given_, "-g|--debug")) Add({"-g"});
    // A compressed fatbin changes all over after a small edit, and so defeats any patch.
    Add({is_debug() ? "-G" : "-lineinfo", "-Xfatbin=-compress=false"});
    if (rules_.needs_dwarf_4()) Add({"-Xcompiler=-gdwarf-4"});
    out_.wants_errors_at_exit = HasMatch(given_, R"(.*\.(cu|ptx)|-x(=.*)?|--x(=.*)?)");
  }

  // PTX is input for another compiler, such as OptiX's, which may not take debug code.
  const bool sets_profile_ =
      !HasMatch(given_, "--?(ptx|optix-ir|version|V|help|h|list-gpu-.*|arch-ls|code-ls)");
  // Link-time optimisation has its own way to name a GPU.
  const bool sets_gpu_ = sets_profile_ && rules_.sm() != 0 &&
                         (is_debug() || !HasMatch(given_, "-dlto|--dlink-time-opt|.*lto_\\d.*"));
  std::string gpu_ = std::to_string(rules_.sm());
};

// Only those that have such flags. CMake's lists of objects are too long for a command line.
CompilerCall ReadOptionsFiles(const CompilerCall& call) {
  CompilerCall whole{call.program};
  const Words& given = call.arguments;
  for (size_t i = 0; i < given.size(); ++i) {
    std::string file;
    const bool is_apart =
        (given[i] == "--options-file" || given[i] == "-optf") && i + 1 < given.size();
    if (is_apart) file = given[i + 1];
    RE2::FullMatch(given[i], "(?:--options-file|-optf)=(.*)", &file);
    const Words inside = ShellSplit(ReadFile(file).value_or("")).value_or(Words());
    if (HasMatch(
            inside,
            "-(G|lineinfo|dlto|arch.*|gencode.*|X.*|ccbin.*|-(gpu|generate|ptxas|device)-.*)")) {
      whole.arguments.insert(whole.arguments.end(), inside.begin(), inside.end());
      i += is_apart ? 1 : 0;
    } else {
      whole.arguments.push_back(given[i]);
    }
  }
  return whole;
}

}  // namespace

CompilerCall ApplyRules(const v1::CompilerRules& rules, const CompilerCall& call) {
  const std::string name = call.program.filename();
  if (name == "nvcc") {
    const CompilerCall whole = ReadOptionsFiles(call);
    return NvccRewriter(rules, whole).Run();
  }
  const bool is_host_compiler = Matches(name, R"((.*-)?(gcc|g\+\+|clang(\+\+)?)(-[\d.]+)?)") &&
                                !HasMatch(call.arguments, "-cc1.*");
  return is_host_compiler ? HostRewriter(rules, call).Run() : call;
}

}  // namespace jdbg::agent
