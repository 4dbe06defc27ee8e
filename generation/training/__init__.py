"""Models that are trained or steered locally. Modules in `networks` import torch; the others are light."""
