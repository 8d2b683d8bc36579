"""What each network is shown of a photo. This needs no torch, and runs on CPUs ahead of the networks."""

import numpy as np
from PIL import Image

from binvqa.photos.networks import Networks
from binvqa.photos.saliency import colours, liu_box

Views = dict[str, np.ndarray]  # RGB bytes [H, W, 3] for each network; for saliency, also "colours" or Liu's "salient"


def views(photo: Image.Image, networks: Networks) -> Views:
    """A network without a side cuts its own crops, and so gets the photo as it is."""
    shown = {
        role: np.asarray(photo.resize((network.side,) * 2, Image.Resampling.BICUBIC) if network.side else photo)
        for role, network in networks.items()
        if network.model
    }
    if "saliency" in shown:
        shown["colours"] = colours(photo)
    elif "saliency" in networks:
        shown["salient"] = liu_box(colours(photo))
    return shown
