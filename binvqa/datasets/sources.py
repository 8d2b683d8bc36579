"""Where the official files are published."""

_VQA = "https://cvmlp.s3.amazonaws.com/vqa"
_NLVR = "https://raw.githubusercontent.com/lil-lab/nlvr/master/nlvr"
_WORD2VEC = "word2vec-google-news-300"


def local_path(url: str) -> str:
    """NLVR keeps its folders; other files lie side by side."""
    return url.removeprefix(f"{_NLVR}/") if url.startswith(_NLVR) else url.rpartition("/")[2]


def official_urls(collection: str, images: bool = False, vqa_version: int = 1) -> list[str]:
    if collection == "word2vec":  # where gensim.downloader gets it
        return [f"https://github.com/RaRe-Technologies/gensim-data/releases/download/{_WORD2VEC}/{_WORD2VEC}.gz"]
    if collection == "nlvr":
        return [f"{_NLVR}/{split}/{split}.json" for split in ("train", "dev", "test")]
    kinds, splits = ("Questions", "Annotations"), ("Train", "Val")
    if collection == "coco":
        prefix = "v2_" if vqa_version == 2 else ""
        labels = [f"{_VQA}/mscoco/vqa/{prefix}{kind}_{split}_mscoco.zip" for split in splits for kind in kinds]
        return labels + [f"http://images.cocodataset.org/zips/{split.lower()}2014.zip" for split in splits]
    titles = [f"{kind}_{split}" for split in (*splits, "Binary_Train2017", "Binary_Val2017") for kind in kinds]
    parts = ("train2015", "val2015", "test2015", "binary_train2017", "binary_val2017")
    paths = [f"vqa/{title}_abstract_v002.zip" for title in (*titles, "Questions_Test")]
    forms = ("scene_json", "scene_img") if images else ("scene_json",)
    paths += [f"{form}/{form}_abstract_v002_{part}.zip" for form in forms for part in parts]
    return [f"{_VQA}/abstract_v002/{path}" for path in paths]
