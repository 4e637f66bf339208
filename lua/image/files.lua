-- Reading and writing image files, on disk and in memory.
local arguments = require('image.arguments')
local host = require('luatorch.bridge.host')
local native = require('luatorch.ffi.native')
local raise = require('luatorch.errors').raise
local replace = require('torch.file.replace')

local deinterleave = native.bind('image_deinterleave', 'image.load')

local TYPES = { byte = 'ByteTensor', float = 'FloatTensor', double = 'DoubleTensor' }
local DEFAULT_QUALITY = 75

local FORMATS = {
  JPG = { codec = 'JPEG', channels = { [1] = true, [3] = true }, shape = '1 or 3 channels' },
  PNG = { codec = 'PNG', channels = { true, true, true, true }, shape = '1 to 4 channels' },
  PPM = { codec = 'PPM', channels = { [3] = true }, shape = '3 channels' },
  PGM = { codec = 'PPM', channels = { true }, shape = '1 channel' },
}

-- Pillow is imported when it is first needed.
local imported
local function codecs()
  imported = imported or host.import('image_codecs')
  return imported
end

local function with_depth(picture, depth)
  local channels = picture:size(1)
  if depth == 1 and channels >= 3 then
    return image.rgb2y(picture)[1] -- HxW, as in Torch7
  elseif depth == 3 and channels < 3 then
    return picture:narrow(1, 1, 1):repeatTensor(3, 1, 1)
  elseif depth == 1 or depth == 3 then
    return picture:narrow(1, 1, depth)
  end
  return picture
end

local function decoded(name, decode, source, depth, tensor_type)
  if tensor_type ~= nil and not TYPES[tensor_type] then
    arguments.refuse(name, "'byte', 'float' or 'double' as the tensor type", tensor_type)
  end
  local samples, channels, height, width = decode(source)
  local picture = torch[TYPES[tensor_type] or 'Tensor'](channels, height, width)
  deinterleave(picture, samples, #samples)
  return with_depth(picture, depth)
end

-- Reads a file as a CxHxW tensor, in [0, 1] or, for 'byte', [0, 255]. Its contents decide the format.
-- `depth` 1 or 3 converts to grey or RGB. `tensortype` is 'byte', 'float' or 'double'.
function image.load(filename, depth, tensortype)
  arguments.string('load', filename, 'the file name')
  return decoded('load', codecs().load, filename, depth, tensortype)
end

local function string_of(bytes)
  local dense = bytes:contiguous()
  return torch.ByteStorage(dense:storage(), dense:storageOffset(), dense:nElement()):string()
end

-- The same as image.load, for a ByteTensor that holds the contents of a file.
function image.decompress(tensor, depth, tensortype)
  if torch.type(tensor) ~= 'torch.ByteTensor' or tensor:dim() == 0 then
    arguments.refuse('decompress', 'a ByteTensor with the contents of a file', tensor)
  end
  return decoded('decompress', codecs().decompress, string_of(tensor), depth, tensortype)
end

local function size_of(filename)
  return codecs().size(arguments.string('getSize', filename, 'the file name'))
end

-- A LongTensor of a file's channels, height and width, which reads only its header.
function image.getSize(filename)
  return torch.LongTensor({ size_of(filename) })
end

local function encoded(name, format, picture, quality)
  local height, width = arguments.picture(name, picture)
  local planes = picture:dim() == 3 and picture or picture:contiguous():view(1, height, width)
  local channels = planes:size(1)
  if not format.channels[channels] then
    arguments.refuse(name, 'an image with ' .. format.shape, picture)
  end
  if torch.type(planes) ~= 'torch.ByteTensor' then
    local is_float = torch.type(planes) == 'torch.FloatTensor'
    planes = torch.clamp(is_float and planes or planes:double(), 0, 1):mul(255):byte()
  end
  quality =
    math.min(math.max(arguments.number(name, quality or DEFAULT_QUALITY, 'quality'), 1), 100)
  local samples = string_of(planes:permute(2, 3, 1))
  return codecs().compress(samples, channels, height, width, format.codec, math.floor(quality))
end

local function tensor_of(contents)
  return torch.ByteTensor(torch.ByteStorage():string(contents))
end

-- The contents of a JPEG file of the image, as a ByteTensor. `quality` is from 1 to 100 (75).
function image.compressJPG(tensor, quality)
  return tensor_of(encoded('compressJPG', FORMATS.JPG, tensor, quality))
end

-- The contents of a PNG file of the image, as a ByteTensor.
function image.compressPNG(tensor)
  return tensor_of(encoded('compressPNG', FORMATS.PNG, tensor))
end

image.loadJPG, image.loadPNG, image.loadPPM = image.load, image.load, image.load
image.decompressJPG, image.decompressPNG = image.decompress, image.decompress
image.getJPGsize, image.getPNGsize, image.getPPMsize = size_of, size_of, size_of

image.supported_filetypes = {}
for suffix, format in pairs(FORMATS) do
  local name = 'save' .. suffix
  -- Writes an image in the format that the function is named for, whatever the file's extension.
  local function save(filename, tensor)
    replace(arguments.string(name, filename, 'the file name'), encoded(name, format, tensor))
  end
  image[name] = save
  local entry = { loader = image.load, saver = save, sizer = size_of }
  image.supported_filetypes[suffix], image.supported_filetypes[suffix:lower()] = entry, entry
end
image.supported_filetypes.JPEG = image.supported_filetypes.JPG
image.supported_filetypes.jpeg = image.supported_filetypes.JPG

-- Whether image.save knows this file extension.
function image.is_supported(suffix)
  return image.supported_filetypes[suffix] ~= nil
end

-- Writes an image as the file's extension says: jpg, png, ppm or pgm. Values are clamped to [0, 1],
-- unless they are bytes. A failure leaves an existing file as it was.
function image.save(filename, tensor)
  local suffix = arguments.string('save', filename, 'the file name'):match('%.(%w+)$') or ''
  local entry = image.supported_filetypes[suffix] or image.supported_filetypes[suffix:lower()]
  if not entry then
    raise(
      'image.save: unknown image type: %s (<%s> is not .jpg, .png, .ppm or .pgm)',
      suffix,
      filename
    )
  end
  entry.saver(filename, tensor)
end
