-- The tds package: containers of numbers, strings, booleans, tensors, storages and each other.
_G.tds = {}

tds.Vec, tds.Hash = require('tds.Vec'), require('tds.Hash')
tds.AtomicCounter = require('tds.AtomicCounter')
tds.vec, tds.hash, tds.atomic_counter = tds.Vec, tds.Hash, tds.AtomicCounter

return tds
