-- Tells from its first bytes how a .t7 file is encoded, or what another file probably is.
local recognition = {}

-- 'binary', 'ascii' or nil, from the first four bytes.
function recognition.encoding(head)
  if head:find('^[%z\1-\8]%z?%z?%z?$') then
    return 'binary'
  elseif head:find('^[0-8]\r?\n') or head:find('^[0-8]\r?$') then
    return 'ascii'
  end
end

local PYTORCH = 'it is a PyTorch checkpoint, which Python opens with luatorch.load'

-- The first pattern that matches wins.
local OTHER_FILES = {
  { '^$', 'the file is empty, so its saving or download probably failed' },
  {
    '^version https://git%-lfs',
    'it is a Git LFS pointer, not the file itself: fetch that with `git lfs pull`',
  },
  { '^\31\139', 'it is a gzip archive: unpack it first' },
  { '^PK\3\4.*data%.pkl', PYTORCH },
  { '^PK[\3\5][\4\6]', 'it is a zip archive (or a NumPy .npz file): unpack it first' },
  { '^\128[\2-\5].-\138\10l\252\156F', PYTORCH },
  { '^\128[\2-\5]', 'it is a Python pickle, perhaps a PyTorch checkpoint' },
  { '^BZh', 'it is a bzip2 archive: unpack it first' },
  { '^\2537zXZ', 'it is an xz archive: unpack it first' },
  { '^\40\181\47\253', 'it is a zstd archive: unpack it first' },
  { '^' .. ('.'):rep(257) .. 'ustar', 'it is a tar archive: unpack it first' },
  { '^\137HDF', 'it is an HDF5 file' },
  { '^\147NUMPY', 'it is a NumPy array' },
  { '^....%z%z%z%z{"', 'it is a safetensors file' },
  { '^[%s\239\187\191]*<', 'it is an HTML page, so its download probably failed' },
  { '^%z%z%z[\1-\8]', 'it is big-endian: read it through a DiskFile with bigEndianEncoding()' },
}

-- How many bytes `explain` can use.
recognition.HEAD = 512

-- Why a file that starts with `head` cannot be loaded.
function recognition.explain(head)
  for _, other in ipairs(OTHER_FILES) do
    if head:find(other[1]) then
      return other[2]
    end
  end
  local start = head:sub(1, 16):gsub('[^ -~]', function(byte)
    return ('\\x%02x'):format(byte:byte())
  end)
  return ('it is not a Torch7 file: it starts with "%s"'):format(start)
end

return recognition
