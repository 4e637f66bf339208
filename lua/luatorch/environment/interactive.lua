-- The globals that are meant for the prompt: help, who, repl, breakpoint and monitor_G.
local load_penlight = require('luatorch.environment.globals').load_penlight

local folder = '@' .. require('luatorch.setup').folder

-- Prints the help text of a function, class or package, given as itself or by name.
function _G.help(subject)
  io.stdout:write(require('luatorch.bridge.host').import('interactive').help(subject, _G), '\n')
end

-- Starts the REPL. The script goes on when it is left.
_G.repl = require('trepl')

-- Stops the script here, and opens the REPL with this function's variables.
function _G.breakpoint()
  require('luatorch.debugging.debugger').stop('stopped at a breakpoint')
end

-- Reports each global that a script creates, or reads before it exists. `report` is a function of
-- the message, and `print` by default.
function _G.monitor_G(report)
  report = report or print
  local declared = {}
  local function complain(what, name)
    local caller = debug.getinfo(3, 'Sl')
    if not declared[name] and caller and caller.what ~= 'C' then
      if caller.source:sub(1, #folder) ~= folder then
        report(('%s: %s @ %s:%d'):format(what, name, caller.short_src, caller.currentline))
      end
    end
  end
  setmetatable(_G, {
    __index = function(_, name)
      local module = load_penlight(_G, name)
      if not module then
        complain('attempt to read undeclared variable', name)
      end
      return module
    end,
    __newindex = function(_, name, value)
      complain('created global variable', name)
      declared[name] = true
      rawset(_G, name, value)
    end,
  })
end

local supplied = {}

local function is_users(name, value)
  return type(name) == 'string'
    and not rawequal(supplied[name], value)
    and not rawequal(package.loaded[name], value)
    and not (name == '_' or name == '_LAST' or name == '_RESULTS' or name == 'arg')
end

local function summary(value)
  if type(value) ~= 'table' then
    return require('luatorch.environment.pretty').field(value)
  end
  return torch.typename(value) or 'table - size: ' .. rawlen(value)
end

-- Lists the globals that the user has made.
function _G.who()
  local lines = {}
  for name, value in next, _G do
    if is_users(name, value) then
      lines[#lines + 1] = ('%-24s = %s\n'):format('[' .. name .. ']', summary(value))
    end
  end
  table.sort(lines)
  io.stdout:write('== User Variables ==\n', table.concat(lines), '==\n')
end

for name, value in next, _G do
  supplied[name] = value
end
