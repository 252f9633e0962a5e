"""What is measured and watched. Each family of metrics is one module in `families`."""
