"""`--mode text`: compare texts and states, and not the look. Start at `compare`."""
