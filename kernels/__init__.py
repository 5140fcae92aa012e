"""Small `@cute.kernel` programs, one mechanism a file.

They import only the DSL and each other, as `from kernels.x import name`, and no two top-level names are
alike. That is what lets `cutecheck repro` lift one into a script of its own.
"""
