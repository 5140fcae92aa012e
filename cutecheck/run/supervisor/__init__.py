"""The pytest plugin that keeps a run alive through faults, and records it. PYTEST_DONT_REWRITE

`cutecheck run` loads it into other projects' tests, so it has no markers or fixtures, and its options have
a prefix. `cutecheck.plugin` adds those for the projects that ask.
"""

# Named and not imported, since the command needs only our settings, and pytest's start waits for it.
pytest_plugins = ["cutecheck.run.supervisor.hooks"]
