"""What a reference and a model's config become."""
