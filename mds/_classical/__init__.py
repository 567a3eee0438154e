"""Classical scaling. `driver.py` has the method."""
