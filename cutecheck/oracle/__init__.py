"""What the hardware manual says, in numpy. Nothing here imports the DSL, so nothing here shares its bugs."""
