/* Folds PyTorch's native frames into the outermost operator among them, as aten::linear, which may be under a node of
 * the backward pass, as AddmmBackward0. With neither, they fold into the function by which PyTorch was entered. Other
 * code that they call keeps its frames.
 *
 * The launches of an autograd thread come with the Python stack that asked for the pass (gpu/agent/autograd_caller.h).
 * Its samples do not, so they go under the callers that all those launches share. */
#pragma once
#include "profile/profile.h"

void pytorch_frames_fold(Profile *profile);
