"""What envpin knows that no index says: rules, and tables of names."""
