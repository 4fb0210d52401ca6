"""Charts as SVG, coloured by attribute so that a file needs no style sheet and a page may be light or dark."""
