"""What every other floor needs: errors, atomic files, paths, and which GPUs a target admits."""
