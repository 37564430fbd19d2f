"""Reading what people write: files, YAML and names. Shared by briefs and the project's registry."""
