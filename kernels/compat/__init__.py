"""What differs between DSL releases, and every private DSL API, on the kernels' side."""
