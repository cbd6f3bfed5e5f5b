"""Learning models, and measuring them."""
