"""The use cases that every front end shares. Each works on a `workspace.Workspace`."""
