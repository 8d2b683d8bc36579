"""Seeded random vision-language models: the real architectures and processors, a few units wide."""

import torch
import transformers as t
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WORDS = "yes Yes no No is Is it the box red blue there a dog Answer or user assistant ? . : < > image"
TOWER = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
VISION = {**TOWER, "image_size": 16, "patch_size": 4, "initializer_range": 0.2}
SQUARE = {"height": 16, "width": 16}


def write_tiny_vlm(folder, architecture="idefics3", seed=0):
    t.logging.disable_progress_bar()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        processor, config = ARCHITECTURES[architecture]()
        network = t.AutoModelForImageTextToText.from_config(config)
        for weights in network.parameters():
            if weights.ndim > 1:  # large enough for every word, pixel and position to move the answer
                torch.nn.init.normal_(weights, std=weights[0].numel() ** -0.5)
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def chat_template(picture, picture_first=True):
    content = "messages[0].content" if picture_first else "messages[0].content | reverse"
    parts = "{% if part.type == 'image' %}" + picture + "{% else %}{{ part.text }}{% endif %}"
    return "user: {% for part in " + content + " %}" + parts + "{% endfor %} assistant:"


def _tokenizer(*others, **special):
    words = ["<pad>", "<s>", "</s>", "<unk>", *WORDS.split(), *others, *special.values()]
    core = Tokenizer(models.WordLevel({word: id_ for id_, word in enumerate(words)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    core.add_special_tokens(list(others))
    ends = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    return t.PreTrainedTokenizerFast(tokenizer_object=core, extra_special_tokens=special, **ends)


def _text(tokenizer, **more):
    ends = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    return {**TOWER, **ends, "num_key_value_heads": 1, "head_dim": 16, "vocab_size": len(tokenizer), **more}


def _idefics3():
    tokenizer = _tokenizer()
    images = t.Idefics3ImageProcessorPil(size={"longest_edge": 32}, max_image_size={"longest_edge": 16})
    processor = t.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=chat_template("<image>"))
    return processor, t.Idefics3Config(
        vision_config=VISION, text_config=_text(tokenizer), image_token_id=processor.image_token_id, pad_token_id=0
    )


def _llava(picture_first=True):
    tokenizer = _tokenizer(image_token="<image>")
    images = t.CLIPImageProcessorPil(size={"shortest_edge": 16}, crop_size=SQUARE)
    template = chat_template("<image>\n", picture_first)
    processor = t.LlavaProcessor(images, tokenizer, 4, "default", template, num_additional_image_tokens=1)
    return processor, t.LlavaConfig(
        vision_config=VISION, text_config=_text(tokenizer), image_token_index=tokenizer.image_token_id
    )


def _llava_next():
    tokenizer, grids = _tokenizer(image_token="<image>"), {"image_grid_pinpoints": [[16, 32], [32, 16], [32, 32]]}
    images = t.LlavaNextImageProcessorPil(size={"shortest_edge": 16}, crop_size=SQUARE, **grids)
    template = chat_template("<image>\n")
    processor = t.LlavaNextProcessor(images, tokenizer, 4, "default", template, num_additional_image_tokens=1)
    return processor, t.LlavaNextConfig(
        vision_config=VISION, text_config=_text(tokenizer), image_token_index=tokenizer.image_token_id, **grids
    )


def _gemma3():
    tokenizer = _tokenizer(image_token="<soft>", boi_token="<start_of_image>", eoi_token="<end_of_image>")
    template = "{{ bos_token }}" + chat_template("<start_of_image>")
    processor = t.Gemma3Processor(t.Gemma3ImageProcessorPil(size=SQUARE), tokenizer, template, image_seq_length=4)
    return processor, t.Gemma3Config(
        vision_config=VISION,
        text_config=_text(tokenizer, sliding_window=8, layer_types=["sliding_attention", "full_attention"]),
        mm_tokens_per_image=4,
        image_token_index=tokenizer.image_token_id,
    )


def _qwen(processor_class, config_class, vision):
    tokenizer = _tokenizer("<|vision_start|>", "<|vision_end|>", image_token="<|image_pad|>", video_token="<|video|>")
    images = t.Qwen2VLImageProcessorPil(size={"shortest_edge": 64, "longest_edge": 1024}, patch_size=4)
    template = chat_template("<|vision_start|><|image_pad|><|vision_end|>")
    processor = processor_class(images, tokenizer, chat_template=template)
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    return processor, config_class(
        vision_config={"depth": 1, "hidden_size": 32, "num_heads": 2, "patch_size": 4, **vision},
        text_config=_text(tokenizer, rope_parameters=rope),
        image_token_id=tokenizer.image_token_id,
        vision_start_token_id=tokenizer.convert_tokens_to_ids("<|vision_start|>"),
    )


def _paligemma():
    """It has no chat template, and its picture's tokens attend to the question."""
    tokenizer, images = _tokenizer(image_token="<image>"), t.SiglipImageProcessorPil(size=SQUARE)
    images.image_seq_length = 16
    processor = t.PaliGemmaProcessor(images, tokenizer)
    return processor, t.PaliGemmaConfig(
        vision_config=VISION,
        text_config=_text(tokenizer),
        image_token_index=tokenizer.image_token_id,
        projection_dim=32,
    )


def _blip2():
    """Its language model is an encoder and a decoder."""
    tokenizer = _tokenizer()
    processor = t.Blip2Processor(t.BlipImageProcessorPil(size=SQUARE), tokenizer, num_query_tokens=2)
    t5 = {"model_type": "t5", "d_model": 32, "d_ff": 32, "d_kv": 16, "num_layers": 1, "num_heads": 2}
    return processor, t.Blip2Config(
        vision_config=VISION,
        qformer_config={**TOWER, "vocab_size": 8},
        text_config={**t5, "vocab_size": len(tokenizer), "decoder_start_token_id": 0, "bos_token_id": 1},
        num_query_tokens=2,
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
    )


_MERGER = {"intermediate_size": 32, "out_hidden_size": 32}
ARCHITECTURES = {
    "idefics3": _idefics3,
    "llava": _llava,
    "llava_next": _llava_next,
    "gemma3": _gemma3,
    "qwen2_vl": lambda: _qwen(t.Qwen2VLProcessor, t.Qwen2VLConfig, {"embed_dim": 32}),
    "qwen2_5_vl": lambda: _qwen(t.Qwen2_5_VLProcessor, t.Qwen2_5_VLConfig, {**_MERGER, "window_size": 16}),
    "qwen3_vl": lambda: _qwen(t.Qwen3VLProcessor, t.Qwen3VLConfig, {**_MERGER, "deepstack_visual_indexes": [0]}),
    "picture last": lambda: _llava(picture_first=False),
    "paligemma": _paligemma,
    "blip-2": _blip2,
}
