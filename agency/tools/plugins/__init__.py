"""Tools. A role lists a file's name in `tools`, and its PLUGIN is a subclass of Tool."""
