"""What SymPy derives about a law: its polynomial, moments and atoms."""
