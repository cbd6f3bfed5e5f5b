"""Models as plain arrays, their file format, and the bundled ones."""
