-- `require('trepl')()` starts the REPL from within a script, which goes on when the REPL is left.
return function()
  require('luatorch.bridge.host').import('interactive').converse()
end
