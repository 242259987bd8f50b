#ifndef JDBG_RECORDER_PRELOAD_SIGNAL_STACKS_H_
#define JDBG_RECORDER_PRELOAD_SIGNAL_STACKS_H_

namespace jdbg::recorder {

// Gives the calling thread, and each later one, a stack on which an overflow can be reported.
void UseSignalStacks();

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_SIGNAL_STACKS_H_
