"""A few steps of training a convolutional network in PyTorch."""

import torch
from torch import nn

torch.manual_seed(1)
model = nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 26 * 26, 10))
images, labels = torch.rand(64, 1, 28, 28), torch.arange(64) % 10
for _ in range(40):
    model.zero_grad()
    loss = nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    for weights in model.parameters():
        weights.data -= 0.01 * weights.grad
print(f"{loss.item():.4f}")
