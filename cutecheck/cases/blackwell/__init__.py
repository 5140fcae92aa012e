"""Blackwell's instructions. Nothing here has run on such a card."""
