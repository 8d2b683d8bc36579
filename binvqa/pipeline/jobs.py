"""The jobs, from top to bottom. docs/flow.md draws them."""

from functools import partial

from binvqa.config import Settings
from binvqa.datasets.dataset import ReadOptions
from binvqa.datasets.readers.column_aliases import parse_column_map
from binvqa.engine.runner import JobRunner, Runner
from binvqa.grid import Grid
from binvqa.pipeline import answers, photos, scenes
from binvqa.pipeline.publish import Finished, Publisher
from binvqa.pipeline.reading import open_dataset
from binvqa.pipeline.scoring import draw_figures, score
from binvqa.pipeline.search import all_needs, search
from binvqa.pipeline.sets import Experiment, choose_sets, hold_out_validation, summarise
from binvqa.pipeline.shards import join_shards
from binvqa.pipeline.training import train_grid
from binvqa.pipeline.words import VectorSource, add_vectors
from binvqa.storage import Location, node_files


def prepare_scenes(runner: Runner, data: Location | None, settings: Settings) -> Experiment:
    """From the data's files, or from generated ones, to the feature shards."""
    asked = Grid.choose(settings.models, settings.users_members, photos=False)
    options = ReadOptions("scenes", photos=False, column_map=parse_column_map(settings.column_map))
    dataset = open_dataset(runner, data or scenes.demo_data(runner, settings.demo_scenes), options)
    sets = choose_sets(dataset, asked, settings)
    vectors, corrections = VectorSource.find(runner, dataset, settings), scenes.find_corrections(dataset, settings)
    joined = join_shards(runner, dataset, settings.skip_bad_rows, parse=True)
    summary = summarise(dataset, joined, sets.left_out, vectors)
    experiment = hold_out_validation(runner, joined, sets, summary, settings)
    needs = all_needs(sets.grid, settings)
    if corrections:
        scenes.add_corrected_tests(runner, experiment, corrections, settings)
    if "lexicon" in needs or "scenes" in needs:
        add_vectors(runner, experiment, vectors, joined.facts.scene_words)
    if needs & {"fitted", "features", "scenes"}:
        scenes.add_fitted(runner, experiment, settings)
    if "features" in needs or "scenes" in needs:
        scenes.add_features(runner, experiment)
    experiment.pictures = dataset.pictures
    return experiment


def prepare_photos(runner: Runner, data: Location, settings: Settings) -> Experiment:
    """From the data's files to each question's regions, and the features of their crops."""
    asked = Grid.choose(settings.models, settings.users_members, photos=True)
    dataset = open_dataset(runner, data, ReadOptions("pictures", photos=True))
    sets = answers.suited_to_encoder(choose_sets(dataset, asked, settings), settings.encoder, bool(settings.models))
    needs, plan = all_needs(sets.grid, settings), photos.plan_regions(runner, sets.grid, settings)
    vectors = VectorSource.find(runner, dataset, settings) if "lexicon" in needs else None
    joined = join_shards(runner, dataset, settings.skip_bad_rows, parse=False)
    summary = summarise(dataset, joined, sets.left_out, vectors)
    experiment = hold_out_validation(runner, joined, sets, summary, settings)
    voted = answers.add_answers(runner, experiment)
    if vectors:
        add_vectors(runner, experiment, vectors, voted)
    if plan.regions:
        photos.add_regions(runner, experiment, dataset, plan, settings)
    if "texts" in needs:
        answers.add_texts(runner, experiment, plan.networks[""]["encoder"])
    experiment.pictures = dataset.pictures
    return experiment


def _grid(runner: JobRunner, command: str, data: Location | None, settings: Settings) -> Finished:
    if data and command == "photos":
        experiment = prepare_photos(runner, data, settings)
    else:
        experiment = prepare_scenes(runner, data, settings)
    searched = search(runner, experiment, settings)
    trained = train_grid(runner, experiment, settings, searched, under_train=command == "train" or settings.workers > 1)
    scores = score(runner, experiment, trained, searched)
    figures = draw_figures(runner, experiment, trained, scores)
    publisher = Publisher(runner, command, settings, experiment.summary)
    publisher.add_models(experiment, trained)
    return publisher.publish(scores, figures)


def run_job(
    command: str, data: Location | None, output: Location, settings: Settings, use_ray: bool = True
) -> Finished:
    """`command` is ablations, train or photos. Without Ray, the same steps run one by one in this process."""
    runner = JobRunner(output, settings, use_ray)
    try:
        return runner.carry_out(partial(_grid, runner, command, data, settings))
    finally:
        node_files.remove_unused()


def prepare(data: Location | None, output: Location, settings: Settings) -> Experiment:
    """Its claim stays, so `clean` spares the shards for a week."""
    runner = JobRunner(output, settings)
    return runner.carry_out(partial(prepare_scenes, runner, data, settings))
