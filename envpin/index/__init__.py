"""All traffic with package indexes: listings, remote wheels, sdists and the cache."""
