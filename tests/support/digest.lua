-- Reduces any value to a short line of words, for comparison with one recorded from Torch7.
local digest = {}

local LISTED = 12

-- A repeatable stream of numbers in (-1, 1) that owes nothing to the code under test.
function digest.stream(seed)
  local state = (seed * 7919 + 104729) % 2147483647
  return function()
    state = state * 48271 % 2147483647
    return 2 * state / 2147483647 - 1
  end
end

local function number(value)
  return value ~= value and 'nan' or ('%.11g'):format(value)
end

-- A short tensor is listed. A long one becomes three random projections, which any single wrong or
-- misplaced element changes, and a fourth that locates whatever is not finite.
local function add_elements(words, tensor)
  local count = tensor:nElement()
  local flat = count > 0 and torch.DoubleTensor(count):copy(tensor)
  if count <= LISTED then
    for i = 1, count do
      words[#words + 1] = number(flat[i])
    end
    return
  end
  local weight, sums = digest.stream(count), { 0, 0, 0, 0 }
  for i = 1, count do
    local value = flat[i]
    if value - value == 0 then
      for k = 1, 3 do
        sums[k] = sums[k] + weight() * value / math.sqrt(count)
      end
    else
      sums[4] = sums[4] + weight() * (value > 0 and 1 or value < 0 and 2 or 3)
    end
  end
  for k = 1, sums[4] == 0 and 3 or 4 do
    words[#words + 1] = number(sums[k])
  end
end

local function add(words, value)
  if torch.isTensor(value) then
    local sizes = value:dim() > 0 and table.concat(value:size():totable(), 'x') or ''
    words[#words + 1] = torch.type(value):match('%.(%u%l+)') .. '[' .. sizes .. ']'
    add_elements(words, value)
  elseif torch.isStorage(value) then
    words[#words + 1] = torch.type(value)
    add(words, value:totable())
  elseif type(value) == 'table' then
    local keys = {}
    for key in pairs(value) do
      keys[#keys + 1] = key
    end
    table.sort(keys, function(a, b)
      if type(a) ~= type(b) then
        return type(a) < type(b)
      end
      return a < b
    end)
    words[#words + 1] = '{'
    for i, key in ipairs(keys) do
      words[#words + 1] = key ~= i and tostring(key) .. '=' or nil
      add(words, value[key])
    end
    words[#words + 1] = '}'
  elseif type(value) == 'string' then
    local escaped = value:gsub('[%c%s\\\128-\255]', function(char)
      return char == ' ' and '\\_' or char == '\n' and '\\n' or ('\\%03d'):format(char:byte())
    end)
    words[#words + 1] = '"' .. escaped .. '"'
  else
    words[#words + 1] = type(value) == 'number' and number(value) or tostring(value)
  end
end

function digest.of(value)
  local words = {}
  add(words, value)
  return table.concat(words, ' ')
end

-- Whether two digests agree, their numbers within `tolerance`, relative above 1.
function digest.agree(a, b, tolerance)
  local next_of_b = b:gmatch('%S+')
  for word in a:gmatch('%S+') do
    local other = next_of_b()
    local x, y = tonumber(word), tonumber(other or '')
    if
      word ~= other and not (x and y and math.abs(x - y) / math.max(1, math.abs(y)) <= tolerance)
    then
      return false
    end
  end
  return next_of_b() == nil
end

return digest
