-- The sum or the product of a list of tensors: fold(result, method, first, terms, skipped) writes
-- `first`, combined by the tensor method `method` with each term but the one at `skipped`.
return function(result, method, first, terms, skipped)
  local combine, count = result[method], #terms
  if count == 2 then -- the usual case has no loop, which would end a LuaJIT trace
    return combine(result, first, terms[3 - skipped])
  elseif count == 1 then
    return result:resizeAs(first):copy(first)
  end
  for i = 1, count do
    first = i == skipped and first or combine(result, first, terms[i])
  end
  return result
end
