#include "wavekiln/c.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(ReleasedC, WholeAndLive) {
  wk_graph* graph = nullptr;
  EXPECT_EQ(wk_graph_load("no such file", &graph), WK_FAILED);
  EXPECT_STRNE(wk_last_error(), "");
  EXPECT_STRNE(wk_version(), "");
  ASSERT_EQ(wk_graph_parse(R"({"wavekiln": 1, "params": {"gain": 1}, "inputs": {"x": {}},
      "nodes": [{"name": "y", "op": "mul", "inputs": ["x", "$gain"]}], "outputs": {"y": "y"}})",
                           &graph),
            WK_OK);
  EXPECT_EQ(wk_graph_set(graph, "gain", "2"), WK_OK);
  EXPECT_STREQ(wk_graph_input(graph, 0), "x");
  EXPECT_STREQ(wk_graph_output(graph, 1), nullptr);
  wk_device* device = nullptr;
  ASSERT_EQ(wk_device_open("cpu", &device), WK_OK);
  EXPECT_STREQ(wk_device_name(device), "cpu");

  int64_t length = 2;
  DLTensor x = {nullptr, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length, nullptr, 0};
  wk_job* job = nullptr;
  wk_live* live = nullptr;
  ASSERT_EQ(wk_compile(graph, device, &x, 1, &job), WK_OK);
  ASSERT_EQ(wk_live_start(graph, device, &x, 1, &live), WK_OK);
  wk_graph_free(graph);
  wk_device_free(device);

  std::vector<float> values = {1, -3};
  DLTensor y;
  ASSERT_EQ(wk_job_output(job, 0, &y), WK_OK);
  x.data = y.data = values.data();
  EXPECT_EQ(wk_run(job, &x, 1, &y, 1), WK_OK);
  EXPECT_EQ(values, (std::vector<float>{2, -6}));
  wk_job_free(job);

  DLManagedTensor* taken = nullptr;
  EXPECT_EQ(wk_live_push(live, 0, &x), WK_OK);
  EXPECT_EQ(wk_live_finish(live), WK_OK);
  ASSERT_EQ(wk_live_take(live, 0, &taken), WK_OK);
  wk_live_free(live);
  EXPECT_EQ(static_cast<float*>(taken->dl_tensor.data)[1], -12);
  taken->deleter(taken);
}

}  // namespace wavekiln::released
