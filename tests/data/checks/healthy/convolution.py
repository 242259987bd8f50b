# cuDNN and attention, in half precision and with odd sizes.
import torch
torch.manual_seed(1)
net = torch.nn.Sequential(torch.nn.Conv2d(3, 17, 3), torch.nn.BatchNorm2d(17), torch.nn.MaxPool2d(2)).cuda().half()
image = torch.randn(3, 3, 67, 45).half().pin_memory().cuda(non_blocking=True)
tokens = net(image).flatten(2)[None, :, :, :64]
result = torch.nn.functional.scaled_dot_product_attention(tokens, tokens, tokens, is_causal=True)
result.float().mean().backward()
print(f"mean {result.float().mean().item():.2f}")
