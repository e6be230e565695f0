/* wavekiln for C99, and for any language that can call it. Link with `pkg-config --libs wavekiln`.
 *
 * Tensors are DLPack's, in the host's memory, with any strides. A bool has the code 6, and a
 * complex integer is two lanes. Lists of them follow the order of the graph's inputs or outputs.
 *
 * Each handle keeps alive what it needs, so they may be freed in any order, and freeing NULL does
 * nothing. Threads may share a device or a job, and a graph while none sets a parameter. */

#ifndef WAVEKILN_C_H_
#define WAVEKILN_C_H_

#include <dlpack/dlpack.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg, readability-identifier-naming) */

typedef enum {
  WK_OK = 0,
  WK_INVALID = 1,     /* A mistake in the call, the graph or the data. */
  WK_PAST_LIMIT = 2,  /* Too large for a limit, the device or the host. */
  WK_UNSUPPORTED = 3, /* The device lacks a feature. */
  WK_FAILED = 4       /* Anything else, such as a file that cannot be read. */
} wk_status;

typedef struct wk_graph wk_graph;
typedef struct wk_device wk_device;
typedef struct wk_job wk_job;
typedef struct wk_live wk_live;

/* Such as "0.1.0". */
const char* wk_version(void);
/* Why this thread's last call to fail did so. It is valid until the next one does. A call that
 * fails sets the handle that it would have made to NULL. */
const char* wk_last_error(void);

/* A built-in graph such as "logmel", or a graph file. */
wk_status wk_graph_load(const char* name, wk_graph** graph);
wk_status wk_graph_parse(const char* json, wk_graph** graph);
/* Sets a parameter, or "rate", for what is compiled afterwards. The value is JSON. */
wk_status wk_graph_set(wk_graph* graph, const char* parameter, const char* value);
/* Their names, which live as long as the graph; or NULL past the last. */
const char* wk_graph_input(const wk_graph* graph, int number);
const char* wk_graph_output(const wk_graph* graph, int number);
void wk_graph_free(wk_graph* graph);

/* "auto", "cpu", "vulkan", an index or part of a name. NULL is WAVEKILN_DEVICE, or else "auto". */
wk_status wk_device_open(const char* selector, wk_device** device);
const char* wk_device_name(const wk_device* device);
void wk_device_free(wk_device* device);

/* For inputs of these dtypes and shapes. Their data is not looked at. */
wk_status wk_compile(const wk_graph* graph, const wk_device* device, const DLTensor* inputs,
                     int input_count, wk_job** job);
/* Describes a dense output, with no data. Its shape lives as long as the job. */
wk_status wk_job_output(const wk_job* job, int number, DLTensor* output);
/* Waits for the results. The CPU reads and writes dense tensors in place, and what does not fit
 * the device goes in blocks. An output may overlap an input. */
wk_status wk_run(wk_job* job, const DLTensor* inputs, int input_count, const DLTensor* outputs,
                 int output_count);
void wk_job_free(wk_job* job);

/* A run that is pushed samples as they come; one thread at a time may use it. An input with no
 * data grows along its last axis, and has the shape of a usual push. Any other is copied now. */
wk_status wk_live_start(const wk_graph* graph, const wk_device* device, const DLTensor* inputs,
                        int input_count, wk_live** live);
wk_status wk_live_push(wk_live* live, int input, const DLTensor* samples);
/* What has become final since the last call, or NULL. Call its deleter when you are done. */
wk_status wk_live_take(wk_live* live, int output, DLManagedTensor** results);
/* Ends the recording. Then take once more. */
wk_status wk_live_finish(wk_live* live);
void wk_live_free(wk_live* live);

/* NOLINTEND(modernize-use-using, modernize-redundant-void-arg, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif /* WAVEKILN_C_H_ */
