"""From a mask to alpha, and to the colour of soft pixels without the old background.

A network sees the head and its mask at one scale. For each place it gives alpha as a linear function of a pixel's
colour, as a guided filter does (He et al., 2010; Wu et al., 2018), and the difference between the head's colour and
the background's. Those vary slowly, so they are applied to the photo's own pixels, in tiles along the edge.
"""
