"""Prints the nanoseconds that a launch-bound PyTorch training step takes."""

import time

import torch
from torch import nn

WARM_STEPS = 30
TIMED_STEPS = 200


def main() -> None:
    layer = nn.TransformerEncoderLayer(d_model=256, nhead=8, batch_first=True)
    model = nn.TransformerEncoder(layer, num_layers=4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    inputs = torch.randn(16, 128, 256, device="cuda")
    times = []
    for _ in range(WARM_STEPS + TIMED_STEPS):
        start = time.perf_counter_ns()
        loss = model(inputs).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        torch.cuda.synchronize()
        times.append(time.perf_counter_ns() - start)
    print(sorted(times[WARM_STEPS:])[TIMED_STEPS // 2])


if __name__ == "__main__":
    main()
