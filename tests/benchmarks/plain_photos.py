"""The paper's regions and features as a plain script: one OWL-ViT pass for each photo, then VGG-16 crop by crop."""

import io
import json
import time
import zipfile
from collections import defaultdict

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional as F
from transformers import CLIPTokenizer, Dinov2Model, OwlViTForObjectDetection

from binvqa.photos import weights
from binvqa.photos.boxes import WHOLE_PHOTO, best_distinct, clip, to_pixels
from binvqa.photos.dino import object_map
from binvqa.photos.pixels import CLIP, IMAGENET
from binvqa.photos.retrieval import side_weights
from binvqa.photos.saliency import colours, learned_box


def tensor(photo, side, statistics, dtype, resampling=Image.Resampling.BICUBIC):
    pixels = (np.asarray(photo.resize((side, side), resampling)) / 255 - statistics[0]) / statistics[1]
    return torch.tensor(pixels).to(dtype).permute(2, 0, 1)[None]


class Networks:
    def __init__(self, dtype):
        owl, dino, vgg = map(weights.model_folder, (weights.RETRIEVER, weights.SALIENCY, weights.PAPERS_ENCODER))
        self.dtype, self.tokenizer = dtype, CLIPTokenizer.from_pretrained(owl)
        self.owl = OwlViTForObjectDetection.from_pretrained(owl, dtype=dtype)
        self.dino = Dinov2Model.from_pretrained(dino, dtype=dtype, attn_implementation="eager")
        self.vgg = {name: values.to(dtype) for name, values in load_file(vgg / weights.WEIGHTS_FILE).items()}

    def retrieved(self, photo, questions):
        text = self.tokenizer(questions, padding=True, truncation=True, max_length=16, return_tensors="pt")
        output = self.owl(pixel_values=tensor(photo, 768, CLIP, self.dtype), **text)
        centre, size = np.split(output.pred_boxes[0].float().numpy(), 2, axis=1)
        boxes, scores = clip(np.hstack([centre - size / 2, centre + size / 2])), output.logits[0].T.float().sigmoid()
        weighed = (row * side_weights(question, boxes) for row, question in zip(scores.numpy(), questions, strict=True))
        return [boxes[best_distinct(boxes, row, 3, 0.5)] for row in weighed]

    def salient(self, photo):
        output = self.dino(tensor(photo, 224, IMAGENET, self.dtype), output_attentions=True)
        features = F.normalize(output.last_hidden_state[0, 1:].float()).view(16, 16, -1)
        attention = output.attentions[-1][0, :, 0, 1:].float().mean(0).view(16, 16)
        return learned_box(object_map(features.numpy(), attention.numpy()), colours(photo))

    def fc7(self, photo, box):
        crop, vgg = photo.crop(to_pixels(np.array([box]), photo.size)[0].tolist()), self.vgg
        x = tensor(crop, 224, IMAGENET, self.dtype, Image.Resampling.BILINEAR)
        for block in ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28)):
            for layer in block:
                x = F.conv2d(x, vgg[f"features.{layer}.weight"], vgg[f"features.{layer}.bias"], padding=1).relu()
            x = F.max_pool2d(x, 2)
        for layer in ("pre_logits.fc1", "pre_logits.fc2"):
            x = F.linear(x.flatten(1), vgg[f"{layer}.weight"].flatten(1), vgg[f"{layer}.bias"]).relu()
        return x[0].float().numpy()


@torch.no_grad()
def seconds_a_photo(data, split, count, dtype):
    """Over the first `count` photos, after loading."""
    networks, asked = Networks(dtype), defaultdict(list)
    for question in json.loads((data / f"{split}_questions.json").read_text())["questions"]:
        asked[question["image_id"]].append(question["question"])
    started, features = time.perf_counter(), []
    with zipfile.ZipFile(data / f"{split}2014.zip") as photos:
        for image_id in list(asked)[:count]:
            content = photos.read(f"{split}2014/COCO_{split}2014_{image_id:012}.jpg")
            photo = Image.open(io.BytesIO(content)).convert("RGB")
            boxes = [WHOLE_PHOTO, networks.salient(photo), *np.concatenate(networks.retrieved(photo, asked[image_id]))]
            features += [networks.fc7(photo, box) for box in np.unique(boxes, axis=0)]
    return (time.perf_counter() - started) / count
