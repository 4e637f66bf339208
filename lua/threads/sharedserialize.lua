-- Like threads.serialize, but tensors and storages are shared, not copied: the bytes name them by
-- number, and their storage is a parcel (native/threads/parcel.cpp) that keeps them alive.
local class = require('torch.class')
local handles = require('luatorch.handles')
local native = require('luatorch.native')
local streams = require('torch.file.stream')

local make_parcel, enclose = native.bind('parcel_make'), native.bind('parcel_enclose')
local enclosed = native.bind('parcel_object', 'sharedserialize')

local function find_object(file)
  local object = handles.adopt(enclosed(streams.state_of(file).storage, file:readInt()))
  -- Under --cuda=cpu, a Cuda type is no part of the native object.
  local metatable = class.metatables[file:readObject()]
  if metatable and rawget(metatable, '__cpuName') == class.typename(object) then
    debug.setmetatable(object, metatable)
  end
  return object
end

-- What is written in a shared object's place. Reading one yields the object itself.
local Reference = class.newmetatable('threads.SharedReference', nil, nil, nil, find_object, {})

function Reference:write(file)
  self.objects[#self.objects + 1] = self.object
  file:writeInt(#self.objects)
  file:writeObject(class.typename(self.object))
end

function Reference.read() end

local sharedserialize = { load = require('threads.serialize').load }

-- A CharStorage that holds the value, and a reference to each tensor and storage in it.
function sharedserialize.save(value)
  local storage, objects = torch.CharStorage(), {}
  local file = streams.open_memory(storage, 'w', false):binary()
  streams.state_of(file).hook = function(part)
    if type(part) == 'userdata' and (torch.isTensor(part) or torch.isStorage(part)) then
      return setmetatable({ object = part, objects = objects }, Reference)
    end
    return part
  end
  file:writeObject(value)
  file:close()
  if objects[1] then
    make_parcel(storage)
    for _, object in ipairs(objects) do
      enclose(storage, object)
    end
  end
  return storage
end

return sharedserialize
