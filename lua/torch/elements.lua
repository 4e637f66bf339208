-- Reads and writes one element through a typed FFI pointer.
local floats = require('luatorch.floats')
local native = require('luatorch.native')

local tonumber = tonumber

local plain = {}

function plain.read(data, at)
  return tonumber(data[at])
end

function plain.write(data, at, value)
  data[at] = value
end

local half = {}
local half_to_number, number_to_half = native.bind('half_to_number'), native.bind('number_to_half')

function half.read(data, at)
  return half_to_number(data[at].x)
end

function half.write(data, at, value)
  data[at].x = number_to_half(value)
end

local READERS = { Half = half.read, Float = floats.read_float, Double = floats.read_double }

-- Returns read(data, at) and write(data, at, value) for an element type.
return function(element)
  return READERS[element.name] or plain.read, element.name == 'Half' and half.write or plain.write
end
