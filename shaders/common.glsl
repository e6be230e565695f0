// What every kernel starts with.

layout(local_size_x = THREADS) in;

int thread() { return int(gl_LocalInvocationID.x); }

// One axis of the grid may be too short, so groups fill two. The last few may have no work.
int group() { return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x); }

// Indices are never negative where they are divided, and unsigned division is cheaper.
int quot(int a, int b) { return int(uint(a) / uint(b)); }
int rem(int a, int b) { return int(uint(a) % uint(b)); }

uint mul_high(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return high;
}
