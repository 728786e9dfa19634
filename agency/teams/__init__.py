"""Team folders: roles, routes, limits, prompts and the output template."""
