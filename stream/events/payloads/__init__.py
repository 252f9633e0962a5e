"""Model servers' requests and responses, as rows."""
