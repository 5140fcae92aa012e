"""Code that the suite calls, and `cutecheck repro` copies into scripts.

It follows the rules of kernels/: it imports the DSL, torch and the standard library, its own parts only as
`from cutecheck.standalone.x import name`, and no two names that one script copies are alike.
"""
