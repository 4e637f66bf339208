-- Sends every way of loading Lua code through source.rewrite, and lets `require` find our packages.
local rewrite = require('luatorch.compat52.source').rewrite
local folder = require('luatorch.setup').folder
local load_unchanged, open = load, io.open

local function drain(reader)
  local pieces = {}
  while true do
    local ok, piece = pcall(reader)
    if not ok then
      return nil, piece
    elseif piece == nil or piece == '' then
      return table.concat(pieces)
    elseif type(piece) ~= 'string' then
      return nil, 'reader function must return a string'
    end
    pieces[#pieces + 1] = piece
  end
end

local function calls_breakpoint(text)
  if not text:find('breakpoint', 1, true) then
    return false
  end
  local calls = text:gsub('%-%-[^\n]*', ''):gsub('function%s+[%w_.:]+', '')
  return calls:find('%f[%w_.:]breakpoint%s*%(%s*%)')
end

local function load_chunk(chunk, name, mode, environment)
  if type(chunk) == 'function' then
    local text, problem = drain(chunk)
    if not text then
      return nil, problem
    end
    chunk, name = text, name or '=(load)'
  end
  if type(chunk) ~= 'string' then
    return load_unchanged(chunk, name, mode, environment)
  end
  local text = rewrite(chunk)
  local loaded, problem = load_unchanged(text, name or chunk, mode, environment)
  if loaded then
    -- Compiled code drops the variables that it no longer needs, which the debugger would show.
    if calls_breakpoint(text) then
      jit.off()
      jit.flush()
    end
    return loaded
  elseif text:byte() == 27 then
    return nil, problem
  end
  return load_unchanged(require('luatorch.compat52.relax')(text), name or chunk, mode, environment)
end

local function load_file(path, mode, environment)
  if path == nil then
    return load_chunk(io.stdin:read('*a') or '', '=stdin', mode, environment)
  end
  local file, problem = open(path, 'rb')
  if not file then
    return nil, 'cannot open ' .. problem
  end
  local text, reason = file:read('*a')
  file:close()
  if not text then
    return nil, 'cannot read ' .. path .. ': ' .. tostring(reason)
  end
  return load_chunk(text, '@' .. path, mode, environment)
end

_G.load, _G.loadstring, _G.loadfile = load_chunk, load_chunk, load_file

function _G.dofile(path)
  local chunk, problem = load_file(path)
  if not chunk then
    error(problem, 0)
  end
  return chunk()
end

local function load_module(name, path)
  local chunk, problem = load_file(path)
  if not chunk then
    error(("error loading module '%s' from file '%s':\n\t%s"):format(name, path, problem), 0)
  end
  return chunk
end

local function search_path(name)
  local path, tried = package.searchpath(name, package.path)
  return path and load_module(name, path) or tried
end

-- Ours come before package.path, which may still name an old Torch7. Penlight is the exception:
-- we carry only part of it.
local function search_bundled(name)
  if (name == 'pl' or name:find('^pl%.')) and package.searchpath('pl.utils', package.path) then
    return nil
  end
  local stem = folder .. '/' .. name:gsub('%.', '/')
  for _, path in ipairs({ stem .. '.lua', stem .. '/init.lua' }) do
    local file = open(path, 'rb')
    if file then
      file:close()
      return load_module(name, path)
    end
  end
end

package.loaders[2] = search_path
table.insert(package.loaders, 2, search_bundled)
