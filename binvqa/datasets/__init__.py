"""A reader for each format of data, the clipart library, downloads and generated data."""
