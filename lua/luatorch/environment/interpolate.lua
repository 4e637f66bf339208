-- The `%` operator of strings: '%d' % 1, '%s-%s' % {a, b}, and '$name ${other}' % table_or_function.
return function(format, values)
  if values == nil then
    return format
  elseif type(values) == 'table' and not getmetatable(values) and #values > 0 then
    return format:format(unpack(values))
  elseif type(values) ~= 'function' and (type(values) ~= 'table' or getmetatable(values)) then
    return format:format(values)
  end
  local function look_up(name)
    local value = type(values) == 'function' and values(name)
      or type(values) == 'table' and values[name]
    return value and tostring(value) or name
  end
  return (format:gsub('%${([%w_]+)}', look_up):gsub('%$([%w_]+)', look_up))
end
