"""Small `@cute.kernel` programs, one mechanism a file, in a folder for each subject.

They import only the DSL and each other, as `from kernels.x.y import name`, and no two names that one kernel
needs are alike. That is what lets `cutecheck repro` lift one into a script of its own.
"""
