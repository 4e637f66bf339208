-- Penlight, in part. Its modules are globals already (luatorch/globals.lua).
return _G
