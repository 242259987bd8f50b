# Training, with its second thread, and then a graph.
import torch
torch.manual_seed(1)
net = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1)).cuda()
x = torch.randn(32, 64, device="cuda")
for _ in range(3):
    net(x).sum().backward()
graph = torch.cuda.CUDAGraph()
with torch.no_grad(), torch.cuda.graph(graph):
    y = net(x)
graph.replay()
print(f"sums {y.sum().item():.4f} {net[0].weight.grad.sum().item():.4f}")
