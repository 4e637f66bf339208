-- Like threads.serialize, but tensors, storages and tds objects are shared: the bytes name them by
-- number, and their storage is a parcel (native/threads/parcel.cpp) that keeps them alive.
local class = require('luatorch.class')
local native = require('luatorch.ffi.native')
local sharing = require('torch.sharing')
local streams = require('torch.file.stream')

local make_parcel, enclose = native.bind('parcel_make'), native.bind('parcel_enclose')
local enclosed = native.bind('parcel_object', 'sharedserialize')

local function find_object(file)
  local address = enclosed(streams.state_of(file).storage, file:readInt())
  return sharing.adopt(address, file:readObject())
end

-- What is written in a shared object's place. Reading one yields the object itself.
local Reference = class.newmetatable('threads.SharedReference', nil, nil, nil, find_object, {})

function Reference:write(file)
  self.objects[#self.objects + 1] = self.object
  file:writeInt(#self.objects)
  file:writeObject(self.name)
end

function Reference.read() end

local sharedserialize = { load = require('threads.serialize').load }

-- A CharStorage that holds the value, and a reference to each tensor and storage in it.
function sharedserialize.save(value)
  local storage, objects = torch.CharStorage(), {}
  local file = streams.open_memory(storage, 'w', false):binary()
  streams.state_of(file).hook = function(part)
    local object = sharing.native_of(part)
    if object then
      return setmetatable(
        { object = object, name = class.typename(part), objects = objects },
        Reference
      )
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
