"""Small unmodified programs for each framework. Usage: frameworks.py NAME"""

import json
import sys
import time


def training():
    """Kernels by way of the runtime, cuBLAS, cuDNN and Triton."""
    import torch
    import triton
    import triton.language as tl
    from torch import nn

    @triton.jit
    def fill_ones(pointer, offsets: tl.constexpr):
        tl.store(pointer + tl.arange(0, offsets), 1.0)

    globals()["tl"] = tl
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(256, 8, batch_first=True), 4).cuda()
    convolution = nn.Conv2d(16, 32, 3).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    inputs = torch.randn(16, 128, 256, device="cuda")

    def train(steps):
        for _ in range(steps):
            loss = model(inputs).square().mean() + convolution(inputs.view(2, 16, 128, 128)).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            fill_ones[(1,)](inputs, 16)
        torch.cuda.synchronize()

    return train


def profiled(work):
    """Prints what torch.profiler makes of the work: for each kernel, a count and nanoseconds."""
    from torch import profiler
    from torch.autograd import DeviceType

    with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
        work()
    kernels = [event for event in profile.events() if event.device_type == DeviceType.CUDA]
    times = [event.device_time * 1000 for event in kernels if not event.name.startswith(("Memcpy", "Memset"))]
    print(json.dumps({"count": len(times), "total_ns": sum(times)}))


def starved():
    import torch
    from torch.utils.data import DataLoader

    class Photos:
        def __len__(self):
            return 400

        def __getitem__(self, index):
            time.sleep(0.005)
            return torch.ones(256)

    model = torch.nn.Linear(256, 256).cuda()
    for batch in DataLoader(Photos(), batch_size=4):
        model(batch.cuda()).sum().backward()


def jax_loop():
    import jax
    import jax.numpy as jnp

    step = jax.jit(lambda x: jnp.tanh(jnp.sin(x @ x) @ x) + jnp.cumsum(x, 0))
    values = jnp.ones((256, 256))
    for _ in range(50):
        values = step(values).block_until_ready()


def main(name):
    if name == "train":
        training()(60)
    elif name == "profiled":
        profiled(lambda: training()(60))
    elif name == "profiled-midway":
        train = training()
        train(20)
        profiled(lambda: train(20))
        profiled(lambda: train(20))
        time.sleep(0.2)
    elif name == "starved":
        starved()
    elif name == "jax":
        jax_loop()


if __name__ == "__main__":
    main(sys.argv[1])
