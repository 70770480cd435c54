"""Meshes to depth pictures, with no OpenGL and no display.

`layouts` finds meshes, `formats` reads them, `views` puts cameras around one and `raster` draws it. `run`
does so for a whole folder. The command line imports `settings`, so nothing heavy is imported here.
"""
