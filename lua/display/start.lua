-- READMEs start the original's server with `th -ldisplay.start PORT HOST`. It never returned.
print('display needs no server: each pane is saved as a file, in $LUATORCH_PICTURES if that is set')
os.exit(0)
