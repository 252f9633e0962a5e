"""Generators of this repository's own docs and rule tests. They are not in the wheel."""
