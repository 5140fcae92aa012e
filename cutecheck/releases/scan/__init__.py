"""`cutecheck scan`: the DSL names in a project's source, held against releases."""
