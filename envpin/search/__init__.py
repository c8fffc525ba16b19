"""`repair`, `revive` and `upgrade`: finding by experiment a lock on which a test passes."""
