"""Help texts and the reference pages, from op declarations and the comments in Lua files."""
