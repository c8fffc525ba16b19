"""`check`: is a lock current, untouched and installable?"""
