"""How KATSC fares when the class shares of two domains differ."""
