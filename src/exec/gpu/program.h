/* What the program's own file says about GPUs. */
#ifndef FSP_EXEC_GPU_PROGRAM_H
#define FSP_EXEC_GPU_PROGRAM_H

#include <stdbool.h>

/* Whether it holds code from nvcc. Unless told otherwise, that links CUDA's runtime statically, so no library of CUDA's
 * is in the process before the program's first call of it. */
bool fsp_program_has_cuda(void);

#endif
