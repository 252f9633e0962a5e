"""The pipeline over files and tables: `replay`, `compare` and Spark."""
