"""Built-in datasets, the table reader, column encoding and splits."""
