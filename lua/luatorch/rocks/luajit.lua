-- The `luajit` and `qlua` of `luatorch activate`: `th` runs this file with their command line.
local USAGE = [==[
usage: luajit [-e statement] [-l name] [-i] [-v] [-j command] [-O[level]] [--] [script [arguments]]
This is luatorch. `th --help` has its own options.
]==]

local words, steps, interactive, has_program = arg, {}, false, false

local function compiled(chunk, problem)
  return chunk or error(problem, 0)
end

local function refuse(problem)
  io.stderr:write('luajit: ', problem, '\n', USAGE)
  os.exit(1)
end

local ACTIONS = {
  e = function(code)
    compiled(loadstring(code, '=(command line)'))()
  end,
  l = require,
  j = function(command)
    if command ~= 'on' and command ~= 'off' and command ~= 'flush' then
      refuse('-j takes on, off or flush, got ' .. command)
    end
    jit[command]()
  end,
}
-- These choose qlua's windows, of which there are none, and LuaJIT's optimisations.
local IGNORED = { ['-nographics'] = true, ['-onethread'] = true, ['-E'] = true }

local at = 1
while words[at] and words[at]:find('^%-.') do
  local word = words[at]
  local action, value = ACTIONS[word:sub(2, 2)], word:sub(3)
  at = at + 1
  if word == '--' then
    break
  elseif word == '-i' then
    interactive = true
  elseif word == '-v' then
    io.write(jit.version, ' (luatorch)\n')
    has_program = true
  elseif action then
    if value == '' then
      value, at = words[at] or refuse(word .. ' needs a value'), at + 1
    end
    steps[#steps + 1] = { action, value }
    has_program = has_program or action == ACTIONS.e
  elseif not IGNORED[word] and not word:find('^%-O') then
    refuse('unknown option ' .. word)
  end
end

-- Unlike `th`, LuaJIT has the plain `print`, and gives a script its arguments in `...` too.
_G.print = _G.print_old
local script = words[at]
_G.arg = table.move(words, 1, #words, 1 - at, { [-at] = 'luajit' })
for _, step in ipairs(steps) do
  step[1](step[2])
end
if script then
  compiled(loadfile(script ~= '-' and script or nil))(unpack(words, at + 1))
end
if interactive or not (script or has_program) then
  require('trepl')()
end
