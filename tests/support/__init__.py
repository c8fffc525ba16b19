from datetime import date

TODAY = date(2027, 1, 1)  # for every command that a test runs in its own process
