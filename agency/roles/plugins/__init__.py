"""Further kinds of role. A role gives a file's name as its `kind`. Its PLUGIN is a RoleKind."""
