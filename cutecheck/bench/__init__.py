"""The tuned GEMM, timed beside cuBLAS."""
