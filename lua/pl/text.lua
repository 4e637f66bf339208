-- The older home of stringx's functions for paragraphs and templates.
return require('pl.stringx')
