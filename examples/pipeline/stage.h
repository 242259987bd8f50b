#ifndef PIPELINE_STAGE_H_
#define PIPELINE_STAGE_H_

// What each plugin exports. It changes the samples in place, and returns null or why it failed.
extern "C" const char* RunStage(float* samples, int sample_count, const float* weights,
                                int weight_count);

#endif  // PIPELINE_STAGE_H_
