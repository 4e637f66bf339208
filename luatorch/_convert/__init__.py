"""Looking into .t7 files and writing them in other formats, for the `luatorch` command."""
