-- How packages show a picture in a notebook. `pictures.show_inline` is nil except under `%%lua`,
-- where it is a function of the path of a PNG, JPEG or SVG file, which it reads at once.
return {}
