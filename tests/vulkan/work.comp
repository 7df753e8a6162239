#version 450
// The sums do not depend on the order in which work runs, only on how much of it does.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { uint sums[64]; };
layout(push_constant) uniform Constants { uint rounds, seed; };

void main()
{
    uint value = gl_GlobalInvocationID.x + seed + 1;
    for (uint i = 0; i < rounds; i++)
        value = (value ^ value >> 15) * 2654435761u;
    atomicAdd(sums[gl_LocalInvocationID.x], value);
}
