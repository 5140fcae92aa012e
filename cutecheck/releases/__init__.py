"""Running tests and scripts on other releases of the DSL than the installed one."""
