#ifndef JDBG_CLIENT_LIB_BOARD_STATUS_VIEW_H_
#define JDBG_CLIENT_LIB_BOARD_STATUS_VIEW_H_

// A board, in words.

#include <string>

#include "jdbg/v1/reports.pb.h"

namespace jdbg {

// "Jetson TX2, JetPack 4.6.6 (L4T 32.7.6), CUDA 10.2"
std::string DescribeIdentity(const v1::Identity& identity);
// "Orin (sm_87)", or "none found".
std::string DescribeGpus(const google::protobuf::RepeatedPtrField<v1::Gpu>& gpus);

// A heading, then a labelled line or more for each part that the report has.
std::string FormatBoardReport(const v1::BoardReport& report);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BOARD_STATUS_VIEW_H_
