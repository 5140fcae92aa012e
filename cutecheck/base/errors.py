"""The error by which any command says that it could not do its job."""

EXIT_CLEAN, EXIT_WRONG, EXIT_UNABLE = 0, 1, 2


class UnableError(Exception):
    """Its message is one line that names the cause. The command prints it, and exits 2."""
