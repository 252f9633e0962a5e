"""The one join of labels to the decisions that came before them."""
