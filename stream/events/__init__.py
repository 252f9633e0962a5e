"""Messages or raw columns in; typed columns out, with a count for everything refused."""
