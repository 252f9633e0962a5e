"""The metric catalogue, the judging of closed windows, and incidents."""
