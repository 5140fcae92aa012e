"""What is attached to the DSL, just after `import cutlass` and before the user's next line."""

from functools import cache

from cutecheck.run.listener import deprecations, kernels, notebook, tripwires

HOOKS = (deprecations.attach, kernels.attach, tripwires.attach)


@cache
def attach() -> None:
    for hook in HOOKS:
        with notebook.harmless(f"{hook.__module__} could not listen to this release"):
            hook()
