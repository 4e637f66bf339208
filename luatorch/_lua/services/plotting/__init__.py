"""The gnuplot package, drawn with matplotlib."""
