"""Single and tiled MMAs."""
