"""For each line of input, prints the nanoseconds that a PyTorch training step takes.

Usage: torch_step.py launch-bound|gpu-bound [profiled]
"""

import sys
import time
from statistics import mean

import torch
from torch import nn

WARM_STEPS = 20
ROUND_SECONDS = 0.035
PROFILED_STEPS = 3  # torch.profiler takes far longer to stop than these take to run


def main() -> None:
    small = sys.argv[1] == "launch-bound"
    width, batch = (256, (16, 128)) if small else (1024, (16, 512))
    layer = nn.TransformerEncoderLayer(d_model=width, nhead=8, batch_first=True)
    model = nn.TransformerEncoder(layer, num_layers=4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    inputs = torch.randn(*batch, width, device="cuda")

    def step() -> int:
        start = time.perf_counter_ns()
        loss = model(inputs).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter_ns() - start

    for _ in range(WARM_STEPS):
        step()
    for _ in sys.stdin:
        step()  # the caches hold another process's turn
        times: list[int] = []
        if "profiled" in sys.argv:
            with torch.profiler.profile():
                times = [step() for _ in range(PROFILED_STEPS)]
        else:
            while sum(times) < ROUND_SECONDS * 1e9:
                times.append(step())
        print(mean(times), flush=True)  # a median would hide what is paid only now and then


if __name__ == "__main__":
    main()
