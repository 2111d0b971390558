"""Turn a recording into a pytest file."""
