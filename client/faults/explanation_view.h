#ifndef JDBG_CLIENT_FAULTS_EXPLANATION_VIEW_H_
#define JDBG_CLIENT_FAULTS_EXPLANATION_VIEW_H_

#include <string>

#include "client/terminal/style.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::faults {

// For people. Long names are shortened, and so are long lists.
std::string FormatExplanation(const v1::Explanation& explanation, const Painter& paint);

// "scatter(float*, int, long) at /src/scatter.cu:5", or with its offset where there is no line.
std::string FormatFrame(const v1::Frame& frame);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_FAULTS_EXPLANATION_VIEW_H_
