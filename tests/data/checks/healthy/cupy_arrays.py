import cupy
values = cupy.arange(100_003, dtype=cupy.float32)
print(int(cupy.sort(values % 101)[-1]), int((values > 5).sum()))
