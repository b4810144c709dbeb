"""The numbers of a law: proven digits, and the float bridge."""
