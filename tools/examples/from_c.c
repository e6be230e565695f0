/* Finds the pitch of a tone with the built-in graph "psd": once whole, and once as it comes. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wavekiln/c.h>

enum { kRate = 8192, kBlock = 512 };

static void Must(wk_status status) {
  if (status == WK_OK) return;
  fprintf(stderr, "%s\n", wk_last_error());
  exit(1);
}

static int HertzOf(const DLTensor* spectrum) {
  const float* power = spectrum->data;
  int best = 0;
  for (int bin = 0; bin < spectrum->shape[0]; ++bin) best = power[bin] > power[best] ? bin : best;
  return best * kRate / 256;
}

int main(void) {
  static float samples[kRate];
  for (int n = 0; n < kRate; ++n) samples[n] = sinf(6.2831853F * 640 * (float)n / kRate);
  int64_t length = kRate;
  DLTensor signal = {samples, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length, NULL, 0};

  wk_graph* graph = NULL;
  wk_device* device = NULL;
  Must(wk_graph_load("psd", &graph));
  Must(wk_graph_set(graph, "size", "256"));
  Must(wk_device_open(NULL, &device));

  wk_job* job = NULL;
  DLTensor spectrum;
  Must(wk_compile(graph, device, &signal, 1, &job));
  Must(wk_job_output(job, 0, &spectrum));
  spectrum.data = malloc(spectrum.shape[0] * sizeof(float));
  Must(wk_run(job, &signal, 1, &spectrum, 1));
  const int whole = HertzOf(&spectrum);
  free(spectrum.data);
  wk_job_free(job);

  wk_live* live = NULL;
  DLManagedTensor* taken = NULL;
  length = kBlock;
  signal.data = NULL;
  Must(wk_live_start(graph, device, &signal, 1, &live));
  for (int start = 0; start < kRate; start += kBlock) {
    signal.data = samples + start;
    Must(wk_live_push(live, 0, &signal));
  }
  Must(wk_live_finish(live));
  Must(wk_live_take(live, 0, &taken));
  const int pushed = HertzOf(&taken->dl_tensor);
  taken->deleter(taken);
  wk_live_free(live);

  printf("%d Hz and %d Hz, from wavekiln %s on %s\n", whole, pushed, wk_version(),
         wk_device_name(device));
  wk_device_free(device);
  wk_graph_free(graph);
  return whole == 640 && pushed == 640 ? 0 : 1;
}
