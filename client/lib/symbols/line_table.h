#ifndef JDBG_CLIENT_LIB_SYMBOLS_LINE_TABLE_H_
#define JDBG_CLIENT_LIB_SYMBOLS_LINE_TABLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace jdbg {

// The .debug_line of a cubin: DWARF 2 to 4, with NVIDIA's opcode for inlined calls.
//
// That opcode names a call by its row within the sequence. libdw counts from the start of the whole
// table instead, and so gets the chain wrong in all but one of a cubin's kernels.
class LineTable {
 public:
  struct File {
    std::string path;
    // As the compiler saw it. Zero when it did not say.
    int64_t modified = 0;
    uint64_t size = 0;
  };
  struct Place {
    const File* file;
    uint32_t line;
    // The inlined function that the place is in, mangled. Empty for the last of a chain.
    std::string inlined;
  };

  // Keeps what comes before any damage. `strings` is .debug_str, and must outlive the table.
  LineTable(absl::string_view section, absl::string_view strings);

  // The innermost place, then the call of each inlined function. Empty when the table has none.
  std::vector<Place> Find(uint64_t address) const;
  const std::vector<File>& files() const { return files_; }

 private:
  class Program;

  struct Row {
    uint64_t address = 0;
    size_t file = 0;
    uint32_t line = 1;
    // The row of the call, from 1. Zero when not inlined.
    uint64_t call = 0;
    uint64_t name = 0;
  };
  struct Sequence {
    std::vector<Row> rows;
    uint64_t end = 0;
  };

  absl::string_view strings_;
  std::vector<File> files_;
  std::vector<Sequence> sequences_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_LINE_TABLE_H_
