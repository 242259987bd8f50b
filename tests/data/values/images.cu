// Containers of OpenCV, Eigen and Thrust, and half floats, in the CPU's memory.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/host_vector.h>

#include <Eigen/Geometry>
#include <opencv2/core/cuda.hpp>

namespace robot {
struct Point {
  int x, y;
};
}  // namespace robot

int main() {
  cv::Mat image(48, 64, CV_8UC3, cv::Scalar(1, 2, 3)), empty, halves(2, 2, CV_16F, cv::Scalar(1.5));
  image.at<cv::Vec3b>(2, 1)[0] = 200;
  cv::Mat part = image(cv::Rect(1, 1, 2, 2));
  cv::cuda::GpuMat device(2, 3, CV_32F, reinterpret_cast<void*>(0x7f0000000000), 512);
  thrust::host_vector<robot::Point> points(2, {1, 2});
  __half2 pair{__float2half(1.5f), __float2half(-2)};
  __nv_bfloat16 brain = __float2bfloat16(2.5f);
  Eigen::Quaternionf turn(1, 0, 0, 0);
  Eigen::MatrixXf tall(3, 2);
  tall << 1, 2, 3, NAN, 5, 6;
  return 0;  // END
}
