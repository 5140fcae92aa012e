"""pytest puts this file's folder on the path, so the tests below it can import `support`."""
