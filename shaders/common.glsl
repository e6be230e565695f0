// What every kernel starts with.

layout(local_size_x = THREADS) in;

#if SHUFFLES
// Vulkan does not say which invocations make a subgroup, but the pipeline asks for full ones.
int thread() { return int(gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID); }
#else
int thread() { return int(gl_LocalInvocationID.x); }
#endif

// Many groups take several dispatches of one size, so the last few may have no work.
layout(push_constant) uniform Dispatch { int first_group; };
int group() { return first_group + int(gl_WorkGroupID.x); }

// A driver cannot tell that this is 0.
uint hidden_zero() { return uint(first_group >> 31); }

// Indices are never negative where they are divided, and unsigned division is cheaper.
int quot(int a, int b) { return int(uint(a) / uint(b)); }
int rem(int a, int b) { return int(uint(a) % uint(b)); }

uint mul_high(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return high;
}

uint bitcast(float x) { return floatBitsToUint(x); }
float bitcast(uint x) { return uintBitsToFloat(x); }
