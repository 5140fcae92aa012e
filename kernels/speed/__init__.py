"""What the benchmark compiles, launches and times, beside the tuned GEMM."""
