"""A module for each family of metrics, with its declaration, its figures and its watches."""
