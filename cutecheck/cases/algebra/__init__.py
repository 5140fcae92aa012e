"""The layout algebra, and partitions among threads."""
