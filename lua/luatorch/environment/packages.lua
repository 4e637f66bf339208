-- Where packages are found: LuaRocks' folder in the user's home, and a plain message for well-known
-- packages that luatorch does not have.
local paths = require('paths')

local function explain(reasons, names, reason)
  for name in names:gmatch('%S+') do
    reasons[name] = reason
  end
end

-- These are refused even if package.path has them: an old Torch7's build cannot use our tensors.
local REFUSED = {}
explain(
  REFUSED,
  'cutorch cunn cudnn',
  'run the script with `th --cuda=cpu` to do its GPU work on the CPU'
)
explain(REFUSED, 'cltorch clnn cunnx fbcunn nccl', 'it has no GPU support')

local ABSENT = {}
explain(ABSENT, 'qt qttorch qtwidget qtuiloader qtgui qtcore', 'it has no Qt windows')
explain(
  ABSENT,
  [[camera cephes cv ffmpeg graphicsmagick hdf5 imgraph inn itorch lmdb loadcaffe matio nnx randomkit
    stn unsup fb fbnn]],
  "that package's C code is built against Torch7 itself"
)
explain(
  ABSENT,
  'argcheck class csvigo dataload display dp dpnn gfx mnist moses optnet rnn torchnet torchx',
  'put a copy on LUA_PATH to use it'
)

local function searcher(reasons, report)
  return function(name)
    local family = name:match('^[^./]*')
    if reasons[family] then
      return report(("luatorch lacks the package '%s': %s"):format(family, reasons[family]), name)
    end
  end
end

table.insert(
  package.loaders,
  3, -- after package.preload and our own packages
  searcher(REFUSED, function(message)
    error(message, 0)
  end)
)
-- The reason joins the list of files that were tried, whose first line scripts match on.
table.insert(
  package.loaders,
  3,
  searcher(ABSENT, function(message)
    return '\n\t' .. message
  end)
)

local rocks = paths.home .. '/.luarocks'
package.path = ('%s;%s/share/lua/5.1/?.lua;%s/share/lua/5.1/?/init.lua'):format(
  package.path,
  rocks,
  rocks
)
package.cpath = ('%s;%s/lib/lua/5.1/?.so'):format(package.cpath, rocks)
