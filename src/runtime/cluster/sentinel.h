/* Unless it is told otherwise, srun lets a step's other tasks run on when one is killed, and they would wait for ever.
 * So each rank leaves a shell behind, which reads a pipe and cancels the step if that closes without a word. */
#ifndef FSP_RUNTIME_CLUSTER_SENTINEL_H
#define FSP_RUNTIME_CLUSTER_SENTINEL_H

/* Does nothing if it cannot: the pulse (pulse.h) is behind it. */
void fsp_sentinel_post(void);

/* From now on this process may end. */
void fsp_sentinel_dismiss(void);

#endif
