-- What to say about a well-known package that is not there.
local absent = {}

local function each(reasons, names, reason)
  for name in names:gmatch('%S+') do
    reasons[name] = reason:gsub('NAME', name)
  end
end

local INSTALL = 'run `luatorch rocks install NAME`'

-- These are refused even if package.path has them: an old Torch7's build cannot use our tensors.
absent.REFUSED = {}
each(absent.REFUSED, 'cltorch clnn', 'it has no OpenCL')
each(absent.REFUSED, 'ccn2 cunnx fbcunn inn nccl', "it needs THC, cutorch's C library")

-- By the first part of a module's name.
absent.MISSING = {}
each(absent.MISSING, 'qt qttorch qtwidget qtuiloader qtgui qtcore', 'it has no Qt windows')
each(absent.MISSING, 'fb fbnn', "it needs TH++, which depends on Torch7's own memory layout")
each(
  absent.MISSING,
  [[async autograd camera cephes class classic csvigo cv cwrap dataload dkjson dp dpnn ffmpeg gm
    graphicsmagick hash imgraph json lpeg manifold md5 mnist moses nninit nnx optnet parallel pprint
    randomkit rnn signal sndfile svm torchnet torchx totem unsup visdom]],
  INSTALL
)
for module, rock in pairs({
  gfx = 'gfx.js',
  lmdb = 'lmdb.torch',
  ltn12 = 'luasocket',
  mime = 'luasocket',
  pl = 'penlight',
  posix = 'luaposix',
  socket = 'luasocket',
  zmq = 'lzmq',
}) do
  absent.MISSING[module] = INSTALL:gsub('NAME', rock)
end

-- The modules that Torch7's `th` has as globals.
absent.PENLIGHT = {}
each(
  absent.PENLIGHT,
  [[app array2d class comprehension config data Date dir file func input lapp lexer List luabalanced
    Map MultiMap operator OrderedMap path permute pretty seq Set sip stringio stringx tablex template
    test text types url utils xml]],
  'pl.NAME'
)

-- One line of advice for an error that came from using such a global, or nil.
function absent.hint(message)
  local name = message:match("attempt to %a+ global '(%w+)' %(a nil value%)")
  local module = absent.PENLIGHT[name]
  return module
    and ("hint: if '%s' means Penlight's %s, %s"):format(name, module, absent.MISSING.pl)
end

return absent
