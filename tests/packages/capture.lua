-- Runs a function, and returns what it wrote through io.write, and whether it ended without error.
return function(body, ...)
  local pieces, write = {}, io.write
  io.write = function(...) -- luacheck: ignore 122
    pieces[#pieces + 1] = table.concat({ ... })
  end
  local ok = pcall(body, ...)
  io.write = write -- luacheck: ignore 122
  return table.concat(pieces), ok
end
