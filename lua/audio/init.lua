-- Sound files and spectrograms. A sound is a tensor of samples x channels, from -2^31 to 2^31.
local datafiles = require('luatorch.bridge.datafiles')
local host = require('luatorch.bridge.host')
local raise = require('luatorch.errors').raise

local service = host.import('audio')

_G.audio = {}

local function in_default_type(samples, rate)
  return samples:type(torch.getdefaulttensortype()), rate
end

local function count(caller, what, value)
  if type(value) ~= 'number' or not (value >= 1 and value < 2 ^ 31) then
    raise('%s: expected a positive number as the %s, got %s', caller, what, tostring(value))
  end
  return math.floor(value)
end

local function as_sound(caller, value)
  local samples = datafiles.tensor(caller, value)
  if samples:dim() ~= 1 and samples:dim() ~= 2 then
    raise('%s: expected a tensor of samples x channels, got %d dimensions', caller, samples:dim())
  end
  return samples:dim() == 1 and samples:contiguous():view(-1, 1) or samples
end

-- The sound in a file, and its sampling rate.
function audio.load(filename)
  return in_default_type(service.load(datafiles.name('audio.load', filename)))
end

-- Saves a sound in the format of the file's extension, such as wav, flac, ogg or mp3.
function audio.save(filename, samples, rate)
  local caller = 'audio.save'
  service.save(
    datafiles.name(caller, filename),
    as_sound(caller, samples),
    count(caller, 'sample rate', rate)
  )
end

-- A sound as a CharTensor, in the format of an extension.
function audio.compress(samples, rate, extension)
  local caller = 'audio.compress'
  return (
    service.compress(
      as_sound(caller, samples),
      count(caller, 'sample rate', rate),
      tostring(extension)
    )
  )
end

-- The sound that audio.compress was given, and its sampling rate.
function audio.decompress(bytes)
  return in_default_type(service.decompress(datafiles.tensor('audio.decompress', bytes)))
end

for _, format in ipairs({ 'MP3', 'OGG' }) do
  audio['decompress' .. format] = audio.decompress
  audio['compress' .. format] = function(samples, rate)
    return audio.compress(samples, rate, format)
  end
end

-- audio.stft(samples, size, window, stride)
-- The Fourier transforms of one channel's frames: frames x (size / 2 + 1) x (real, imaginary), from
-- the highest frequency down. The window is 'rect', 'hamming', 'hann' or 'bartlett'.
function audio.stft(samples, size, window, stride)
  local caller = 'audio.stft'
  samples = as_sound(caller, samples)
  size, stride = count(caller, 'window size', size), count(caller, 'stride', stride)
  if samples:size(2) > 1 then
    raise('%s: Multi-channel stft not supported (got %d channels)', caller, samples:size(2))
  elseif samples:size(1) < size then
    raise('%s: %d samples do not fill a window of %d', caller, samples:size(1), size)
  end
  local frames = math.floor((samples:size(1) - size) / stride) + 1
  local spectra = torch.Tensor(frames, math.floor(size / 2) + 1, 2)
  local on_host = datafiles.tensor(caller, spectra)
  service.stft(on_host, samples, size, tostring(window), stride)
  return on_host:typeAs(spectra)
end

-- audio.spectrogram(samples, size, window, stride)
-- 10 * ln(power + 0.01) of audio.stft, as frequencies x frames.
function audio.spectrogram(samples, size, window, stride)
  local power = audio.stft(samples, size, window, stride):pow(2):sum(3):select(3, 1)
  return power:add(0.01):log():mul(10):t()
end

return audio
