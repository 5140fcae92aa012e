"""The project's own tools. They are not in the wheel."""
