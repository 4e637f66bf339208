-- Penlight, in part. Its modules are globals already (luatorch/environment/globals.lua).
return _G
