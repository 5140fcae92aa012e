"""What a jitted function must receive from its caller, and what it must hand to the driver."""
