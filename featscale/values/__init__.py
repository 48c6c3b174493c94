"""What a number, a missing value and a key are. Every format and every export asks here."""
