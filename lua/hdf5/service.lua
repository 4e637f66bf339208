-- The Python beneath the package, imported once.
return require('luatorch.bridge.host').import('hdf5')
