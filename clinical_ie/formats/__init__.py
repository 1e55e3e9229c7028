"""One module a file format: files to records and back."""
