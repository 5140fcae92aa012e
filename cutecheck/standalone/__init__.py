"""Code that the suite calls, and `cutecheck repro` copies into scripts.

It follows the rules of kernels/: it imports the DSL, torch and the standard library, and takes kernels and
its own parts only as `from package.module import name`. No two names that one script copies are alike.
"""
