-- Collects documentation between record() and stop(): what doc(text) is given, and checkers' help.
local doc = {}

function doc.record()
  doc.__record = {}
end

function doc.doc(text)
  local pieces = doc.__record or {}
  pieces[#pieces + 1] = text
end

-- Returns all the text.
function doc.stop()
  local pieces = doc.__record or {}
  doc.__record = nil
  return table.concat(pieces)
end

return setmetatable(doc, {
  __call = function(_, text)
    doc.doc(text)
  end,
})
