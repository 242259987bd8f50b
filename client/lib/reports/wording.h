#ifndef JDBG_CLIENT_LIB_REPORTS_WORDING_H_
#define JDBG_CLIENT_LIB_REPORTS_WORDING_H_

// What the reports of tests say alike.

#include <string>

#include "absl/strings/string_view.h"
#include "base/files.h"
#include "jdbg/v1/tests.pb.h"

namespace jdbg::reports {

// The program is to blame, and not jdbg, the link or the board.
bool IsFailure(const v1::TestResult& test);
// jdbg has no verdict on the program.
bool IsError(const v1::TestResult& test);

// "passed", "GPU fault"
std::string VerdictName(v1::TestResult::Verdict verdict);
// "GPU fault: illegal address in scatter(float*, int, long)"
std::string Headline(const v1::TestResult& test);
// The explanation and the notes, as plain text.
std::string Details(const v1::TestResult& test);
// "3 passed, 1 crashed"
std::string Tally(const v1::TestReport& report);
// "'orin' dropped out: ..."
std::string Describe(const v1::TestReport::LostBoard& board);
std::string LastLines(const std::string& text, size_t count);

// As CI pages want it: relative to the checkout, if it lies in there.
std::string PathInCheckout(const Path& file);

// For the text and attributes of XML and HTML.
std::string EscapeMarkup(absl::string_view text);

}  // namespace jdbg::reports

#endif  // JDBG_CLIENT_LIB_REPORTS_WORDING_H_
