"""Run on two ranks by test_ranks.py: `resuming.py CHECKPOINT [EPOCH in which rank 1 is killed]`."""

import os
import signal
import sys

import luatorch as torch
import luatorch.distributed as dist
from luatorch import nn
from luatorch.utils.data import DataLoader, DistributedSampler, TensorDataset

checkpoint, fatal_epochs = sys.argv[1], [int(word) for word in sys.argv[2:]]
dist.init_process_group()
rank = dist.get_rank()

torch.manual_seed(0)
data = TensorDataset(torch.randn(32, 3), torch.randn(32, 1))
sampler = DistributedSampler(data)
torch.manual_seed(rank)
layers = nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1)
net = nn.parallel.DistributedDataParallel(nn.Sequential(*layers))
optimizer = torch.optim.Adam(net.parameters(), lr=0.05)

first = 0
if os.path.exists(checkpoint):
    saved = torch.load(checkpoint)
    net.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
    first = saved["epoch"]

for epoch in range(first, 4):
    sampler.set_epoch(epoch)
    for x, y in DataLoader(data, batch_size=4, sampler=sampler):
        optimizer.zero_grad()
        nn.functional.mse_loss(net(x), y).backward()
        optimizer.step()
        if rank == 1 and epoch in fatal_epochs:
            signal.raise_signal(signal.SIGKILL)
    if rank == 0:
        states = {"model": net.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(states | {"epoch": epoch + 1}, checkpoint)
        print(epoch, flush=True)
