-- Reads the idx files that MNIST and its look-alikes come in, gzipped or not.
local ffi = require('ffi')

local idx = {}

local function read_all(file)
  local bytes = file:read('*a')
  file:close()
  return bytes
end

local function contents(folder, name)
  -- Some mirrors write the last dash of the name as a dot.
  for _, candidate in ipairs({ name, name .. '.gz', (name:gsub('%-idx', '.idx')) }) do
    local path = paths.concat(folder, candidate)
    if paths.filep(path) then
      local bytes = read_all(assert(io.open(path, 'rb')))
      if bytes:sub(1, 2) == '\31\139' then
        bytes = read_all(assert(io.popen("gzip -dc < '" .. path:gsub("'", "'\\''") .. "'")))
      end
      return bytes, path
    end
  end
  error(('%s has no file %s or %s.gz'):format(folder, name, name), 0)
end

-- Returns a ByteTensor with `dims` dimensions.
function idx.read(folder, name, dims)
  local bytes, path = contents(folder, name)
  local header = 4 + 4 * dims
  if #bytes < header or bytes:sub(1, 4) ~= string.char(0, 0, 8, dims) then
    error(('%s is not an idx file of bytes in %d dimensions'):format(path, dims), 0)
  end
  local sizes, count = {}, 1
  for d = 1, dims do
    local a, b, c, e = bytes:byte(4 * d + 1, 4 * d + 4)
    sizes[d] = ((a * 256 + b) * 256 + c) * 256 + e
    count = count * sizes[d]
  end
  if count == 0 or #bytes - header ~= count then
    error(('%s declares %.0f bytes of data, but holds %d'):format(path, count, #bytes - header), 0)
  end
  local tensor = torch.ByteTensor(torch.LongStorage(sizes))
  ffi.copy(tensor:data(), bytes:sub(header + 1), count)
  return tensor
end

return idx
