"""`luatorch rocks` and `luatorch activate`: the real LuaRocks, set up for this installation."""
