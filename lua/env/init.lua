-- The globals of Torch7's first prompt that `th` does not have already.

function _G.exit()
  os.exit()
end

-- Loads torch and dok, and with `as_globals` also imports their members.
function _G.loaddefaultlibs(as_globals)
  for _, name in ipairs({ 'torch', 'dok' }) do
    (as_globals and _G.import or require)(name)
  end
end

-- table() makes a table that has the functions of `table` as fields, so that t:insert(x) works.
setmetatable(table, {
  __call = function(functions)
    local new = {}
    for name, value in pairs(functions) do
      new[name] = value
    end
    return new
  end,
})
